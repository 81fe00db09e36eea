// All of Airlock but the Blob trigger's subscription, which needs running code: see blob-events.bicep.
targetScope = 'subscription'

@description('Names this deployment, and its resource group: rg-NAME.')
@minLength(1)
@maxLength(64)
param environmentName string

@description('A region that offers the Flex Consumption plan.')
@minLength(1)
param location string

@description('The origins of the pages that upload, separated by commas, such as https://forum.example.com.')
@minLength(1)
param webOrigins string

@description('What stands before /api in a permanent link. Empty for the address that Azure gives the app.')
param publicBaseUrl string = ''

@description('More of the app\'s settings, by name, such as {"UNSCANNABLE": "reject"}. Not for secrets.')
param settings object = {}

@description('Gives each secret that has no value below a new random one. For the first deployment only.')
param generateSecrets bool = false

@description('The secret that signs callers\' tokens, 32 bytes or more. Empty keeps the one in the vault.')
@secure()
param authJwtSecret string = ''

@description('Where an identity provider publishes its keys. With this, no secret signs callers\' tokens.')
param authJwksUrl string = ''

@description('The issuer of callers\' tokens. Required with authJwksUrl.')
param authIssuer string = ''

@description('Where outcomes are posted. Empty for no webhook.')
param webhookUrl string = ''

@description('The secret that signs webhooks. Empty keeps the one in the vault.')
@secure()
param webhookSecret string = ''

@description('A region that offers Content Safety. Empty for the same as everything else.')
param contentSafetyLocation string = ''

@description('The https address of a Centrifugo that you already run, with no path. Empty deploys one.')
param centrifugoUrl string = ''

@description('Centrifugo\'s http_api.key. Empty keeps the one in the vault.')
@secure()
param centrifugoApiKey string = ''

@description('Centrifugo\'s client.token.hmac_secret_key. Empty keeps the one in the vault.')
@secure()
param centrifugoTokenSecret string = ''

@description('A Redis for Centrifugo, such as rediss://:PASSWORD@HOST:6380. With one it runs several replicas.')
@secure()
param redisAddress string = ''

@description('The id of a subnet delegated to Microsoft.App/environments, from which the app reaches private addresses.')
param subnetId string = ''

@description('Deploys ClamAV in a network that only the app joins, and scans every upload. Not with subnetId.')
param scanForMalware bool = false

@description('Who is mailed when an alert fires. Empty leaves alerts in the portal.')
param alertEmail string = ''

@description('HTTP instances kept warm. One spares the API and the express path their cold start.')
@minValue(0)
param alwaysReadyHttp int = 0

@description('Instances of the moderation worker kept warm.')
@minValue(0)
param alwaysReadyModeration int = 0

@description('Requests that one instance serves at a time.')
@minValue(1)
@maxValue(1000)
param httpConcurrency int = 16

@description('How far the app scales out.')
@minValue(1)
@maxValue(1000)
param maximumInstances int = 40

@description('Memory of each instance, in MB: 2048 comes with one core, 4096 with two.')
@allowed([2048, 4096])
param instanceMemoryMB int = 2048

var suffix = uniqueString(subscription().id, environmentName, location)
var tags = { 'azd-env-name': environmentName }
var deploysCentrifugo = empty(centrifugoUrl)

// Browsers send an origin in lower case and with no final slash, and every service compares it exactly.
var typedOrigins = filter(split(replace(toLower(webOrigins), ',', ' '), ' '), origin => !empty(origin))
var origins = map(typedOrigins, origin => join(take(split(origin, '/'), 3), '/'))

resource group 'Microsoft.Resources/resourceGroups@2022-09-01' = {
  name: 'rg-${environmentName}'
  location: location
  tags: tags
}

module identity 'modules/identity.bicep' = {
  name: 'identity'
  scope: group
  params: { name: 'id-airlock-${suffix}', tags: tags }
}

module storage 'modules/storage.bicep' = {
  name: 'storage'
  scope: group
  params: {
    name: 'stairlock${suffix}'
    tags: tags
    principalId: identity.outputs.principalId
    origins: origins
    uploadExpirySeconds: int(settings.?UPLOAD_EXPIRY_SECONDS ?? 259200)
  }
}

module contentSafety 'modules/content-safety.bicep' = {
  name: 'content-safety'
  scope: group
  params: {
    name: 'cs-airlock-${suffix}'
    location: empty(contentSafetyLocation) ? location : contentSafetyLocation
    tags: tags
    principalId: identity.outputs.principalId
  }
}

module vault 'modules/vault.bicep' = {
  name: 'vault'
  scope: group
  params: {
    name: 'kv-airlock-${suffix}'
    tags: tags
    principalId: identity.outputs.principalId
    generate: generateSecrets
    given: {
      'auth-jwt-secret': authJwtSecret
      'centrifugo-api-key': centrifugoApiKey
      'centrifugo-token-secret': centrifugoTokenSecret
      'redis-address': redisAddress
      'webhook-secret': webhookSecret
    }
  }
}

module monitoring 'modules/monitoring.bicep' = {
  name: 'monitoring'
  scope: group
  params: { name: 'airlock-${suffix}', tags: tags, principalId: identity.outputs.principalId }
}

module alerts 'modules/alerts.bicep' = {
  name: 'alerts'
  scope: group
  params: { insightsName: monitoring.outputs.insightsName, tags: tags, email: alertEmail }
}

module centrifugo 'modules/centrifugo.bicep' = if (deploysCentrifugo) {
  name: 'centrifugo'
  scope: group
  params: {
    name: 'centrifugo-${suffix}'
    tags: tags
    vaultName: vault.outputs.name
    workspaceId: monitoring.outputs.workspaceId
    origins: origins
    usesRedis: !empty(redisAddress)
  }
}

module clamav 'modules/clamav.bicep' = if (scanForMalware) {
  name: 'clamav'
  scope: group
  params: {
    name: 'clamav-${suffix}'
    tags: tags
    workspaceId: monitoring.outputs.workspaceId
    subnetIdMustBeEmptyToScanForMalware: subnetId
  }
}

module app 'modules/app.bicep' = {
  name: 'app'
  scope: group
  params: {
    name: 'airlock-${suffix}'
    tags: tags
    identityId: identity.outputs.id
    packageContainerUrl: storage.outputs.packageContainerUrl
    origins: origins
    subnetId: scanForMalware ? clamav!.outputs.appSubnetId : subnetId
    alwaysReady: { http: alwaysReadyHttp, 'function:moderate': alwaysReadyModeration }
    httpConcurrency: httpConcurrency
    maximumInstances: maximumInstances
    instanceMemoryMB: instanceMemoryMB
  }
}

module appSettings 'modules/app-settings.bicep' = {
  name: 'app-settings'
  scope: group
  params: {
    appName: app.outputs.name
    clientId: identity.outputs.clientId
    storageName: storage.outputs.name
    vaultName: vault.outputs.name
    insightsName: monitoring.outputs.insightsName
    contentSafetyEndpoint: contentSafety.outputs.endpoint
    centrifugoUrl: deploysCentrifugo ? centrifugo!.outputs.url : join(take(split(centrifugoUrl, '/'), 3), '/')
    publicBaseUrl: empty(publicBaseUrl) ? app.outputs.url : publicBaseUrl
    authJwksUrl: authJwksUrl
    authIssuer: authIssuer
    webhookUrl: webhookUrl
    clamdAddress: scanForMalware ? clamav!.outputs.address : ''
    more: settings
  }
}

// azd keeps these in its environment, where the hooks and `azd env get-value` find them.
output AIRLOCK_URL string = '${app.outputs.url}/api'
output AZURE_RESOURCE_GROUP string = group.name
output AZURE_FUNCTION_APP_NAME string = app.outputs.name
output AZURE_KEY_VAULT_NAME string = vault.outputs.name
output AZURE_EVENT_TOPIC_NAME string = storage.outputs.topicName
