// The app's whole environment. A deployment replaces it, so a setting made in the portal does not last.

@description('The function app.')
param appName string

@description('The client id of the app\'s identity.')
param clientId string

@description('The storage account.')
param storageName string

@description('The vault that holds the secrets.')
param vaultName string

@description('The Application Insights resource.')
param insightsName string

@description('The Content Safety account\'s endpoint.')
param contentSafetyEndpoint string

@description('The Speech account\'s endpoint, or empty.')
param speechEndpoint string

@description('Whether the vault has a key for MODERATION_URL.')
param hasModerationKey bool

@description('Whether the vault has a key for TRANSCRIPTION_URL.')
param hasTranscriptionKey bool

@description('Centrifugo\'s address, with no path, or empty for no push.')
param centrifugoUrl string

@description('What stands before /api in a permanent link.')
param publicBaseUrl string

@description('Where an identity provider publishes its keys, or empty to use the secret.')
param authJwksUrl string

@description('The issuer of callers\' tokens, or empty.')
param authIssuer string

@description('Where outcomes are posted, or empty.')
param webhookUrl string

@description('The version of the token secret that is accepted beside the latest, or empty.')
param previousAuthJwtVersion string

@description('The version of the webhook\'s secret that signs beside the latest, or empty.')
param previousWebhookVersion string

@description('ClamAV\'s host and port, or empty.')
param clamdAddress string

@description('More settings, which win over those made here.')
param more object

resource app 'Microsoft.Web/sites@2023-12-01' existing = {
  name: appName
}

resource storage 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: storageName
}

resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: insightsName
}

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: vaultName

  resource jwt 'secrets' existing = { name: 'auth-jwt-secret' }
  resource apiKey 'secrets' existing = { name: 'centrifugo-api-key' }
  resource token 'secrets' existing = { name: 'centrifugo-token-secret' }
  resource webhook 'secrets' existing = { name: 'webhook-secret' }
  resource moderation 'secrets' existing = if (hasModerationKey) { name: 'moderation-key' }
  resource transcription 'secrets' existing = if (hasTranscriptionKey) { name: 'transcription-key' }
}

// Azure hands the app a reference that it cannot resolve as plain text, which the app's settings refuse.
// Naming the version makes a new secret take effect with the deployment that writes it.
func fromVault(uriWithVersion string) string => '@Microsoft.KeyVault(SecretUri=${uriWithVersion})'

// The version may be given as the whole address that `az keyvault secret show` prints.
func earlier(secretUri string, version string) string =>
  empty(version) ? '' : fromVault('${secretUri}/${last(split(trim(version), '/'))}')

var moreAsText = toObject(items(more), item => item.key, item => string(item.value))

resource settings 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: app
  name: 'appsettings'
  // The app takes an empty setting as absent.
  properties: union(
    {
      AzureWebJobsStorage__blobServiceUri: storage.properties.primaryEndpoints.blob
      AzureWebJobsStorage__queueServiceUri: storage.properties.primaryEndpoints.queue
      AzureWebJobsStorage__tableServiceUri: storage.properties.primaryEndpoints.table
      AzureWebJobsStorage__credential: 'managedidentity'
      AzureWebJobsStorage__clientId: clientId
      AZURE_CLIENT_ID: clientId
      APPLICATIONINSIGHTS_CONNECTION_STRING: insights.properties.ConnectionString
      APPLICATIONINSIGHTS_AUTHENTICATION_STRING: 'ClientId=${clientId};Authorization=AAD'
      // By default the host drops a share of the log under load, and the alerts would miss those lines.
      AzureFunctionsJobHost__logging__applicationInsights__samplingSettings__isEnabled: 'false'
      // 100 MiB. The host answers 500 past this, so it is above the app's own limits, whatever Azure's default is.
      FUNCTIONS_REQUEST_BODY_SIZE_LIMIT: '104857600'
      BLOB_TRIGGER_SOURCE: 'EventGrid'
      PUBLIC_BASE_URL: publicBaseUrl
      CONTENT_SAFETY_ENDPOINT: contentSafetyEndpoint
      SPEECH_ENDPOINT: speechEndpoint
      MODERATION_KEY: hasModerationKey ? fromVault(vault::moderation!.properties.secretUriWithVersion) : ''
      TRANSCRIPTION_KEY: hasTranscriptionKey ? fromVault(vault::transcription!.properties.secretUriWithVersion) : ''
      CLAMD_ADDRESS: clamdAddress
      AUTH_JWT_SECRET: empty(authJwksUrl) ? fromVault(vault::jwt.properties.secretUriWithVersion) : ''
      AUTH_JWT_SECRET_PREVIOUS: empty(authJwksUrl) ? earlier(vault::jwt.properties.secretUri, previousAuthJwtVersion) : ''
      AUTH_JWKS_URL: authJwksUrl
      AUTH_ISSUER: authIssuer
      WEBHOOK_URL: webhookUrl
      WEBHOOK_SECRET: empty(webhookUrl) ? '' : fromVault(vault::webhook.properties.secretUriWithVersion)
      WEBHOOK_SECRET_PREVIOUS: empty(webhookUrl) ? '' : earlier(vault::webhook.properties.secretUri, previousWebhookVersion)
    },
    empty(centrifugoUrl)
      ? {}
      : {
          CENTRIFUGO_API_URL: '${centrifugoUrl}/api'
          CENTRIFUGO_WS_URL: 'ws${skip(centrifugoUrl, length('http'))}/connection/websocket'
          CENTRIFUGO_API_KEY: fromVault(vault::apiKey.properties.secretUriWithVersion)
          CENTRIFUGO_TOKEN_SECRET: fromVault(vault::token.properties.secretUriWithVersion)
        },
    moreAsText
  )
}
