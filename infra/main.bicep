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

@description('What stands before /api in a permanent link. By default it is the address that Azure gives the app.')
param publicBaseUrl string = ''

@description('More of the app\'s settings, by name, such as {"UNSCANNABLE": "reject"}. Not for secrets.')
param settings object = {}

@description('Whether each secret that is not given gets a random value. Use it only for the first deployment.')
param generateSecrets bool = false

@description('The secret that signs callers\' tokens, 32 bytes or more. If it is empty, the one in the vault stays.')
@secure()
param authJwtSecret string = ''

@description('The vault\'s version of an older token secret, which is still accepted.')
param previousAuthJwtVersion string = ''

@description('The vault\'s version of an older webhook secret, with which webhooks are signed too.')
param previousWebhookVersion string = ''

@description('Where an identity provider publishes its keys. Its tokens then replace those that the secret signs.')
param authJwksUrl string = ''

@description('The issuer of callers\' tokens. It is required with authJwksUrl.')
param authIssuer string = ''

@description('The address of your back end\'s webhook.')
param webhookUrl string = ''

@description('The secret that signs webhooks. If it is empty, the one in the vault stays.')
@secure()
param webhookSecret string = ''

@description('A region that offers Content Safety. By default it is the app\'s region.')
param contentSafetyLocation string = ''

@description('Whether Azure Speech is deployed. It is left out too if settings names a transcriber of your own.')
param speech bool = true

@description('A region that offers Speech\'s fast transcription. By default it is the app\'s region.')
param speechLocation string = ''

@description('The key of the service at the setting MODERATION_URL. It is written to the vault.')
@secure()
param moderationKey string = ''

@description('The key of the service at the setting TRANSCRIPTION_URL. It is written to the vault.')
@secure()
param transcriptionKey string = ''

@description('The keys that the app reads from the vault: moderation-key, transcription-key, or both with a comma.')
param keysInVault string = ''

@description('Whether events are pushed. Without it there is no Centrifugo, and clients ask for their verdicts.')
param push bool = true

@description('The https address of a Centrifugo that you already run, with no path. By default one is deployed.')
param centrifugoUrl string = ''

@description('Centrifugo\'s http_api.key. If it is empty, the one in the vault stays.')
@secure()
param centrifugoApiKey string = ''

@description('Centrifugo\'s client.token.hmac_secret_key. If it is empty, the one in the vault stays.')
@secure()
param centrifugoTokenSecret string = ''

@description('A Redis for Centrifugo, such as rediss://:PASSWORD@HOST:6380. With one it runs several replicas.')
@secure()
param redisAddress string = ''

@description('The registry of the Centrifugo and ClamAV images: Docker Hub, or a mirror such as NAME.azurecr.io.')
@minLength(1)
param imageRegistry string = 'docker.io'

@description('The user who pulls from that registry. By default pulls are anonymous.')
param imageRegistryUsername string = ''

@description('That user\'s password or token.')
@secure()
param imageRegistryPassword string = ''

@description('LRS keeps copies in one data centre, and ZRS in three zones. GRS and GZRS add a second region.')
@allowed(['LRS', 'ZRS', 'GRS', 'GZRS'])
param storageRedundancy string = 'LRS'

@description('For how many days a deleted blob or container can be recovered. An erasure is final only after that.')
@minValue(0)
@maxValue(365)
param softDeleteDays int = 0

@description('For how many days logs are kept: 30, 60, 90, 120, 180, 270, 365, 550 or 730.')
@allowed([30, 60, 90, 120, 180, 270, 365, 550, 730])
param logRetentionDays int = 30

@description('The id of a subnet delegated to Microsoft.App/environments, from which the app reaches private addresses.')
param subnetId string = ''

@description('Whether ClamAV is deployed, in a network that only the app joins. It cannot go with subnetId.')
param scanForMalware bool = false

@description('Who is mailed when an alert fires. By default alerts show only in the portal.')
param alertEmail string = ''

@description('How many HTTP instances are kept warm. One spares the API its cold start.')
@minValue(0)
param alwaysReadyHttp int = 0

@description('How many instances of the moderation worker are kept warm.')
@minValue(0)
param alwaysReadyModeration int = 0

@description('How many requests one instance serves at a time.')
@minValue(1)
@maxValue(1000)
param httpConcurrency int = 16

@description('How far each of the app\'s functions scales out.')
@minValue(1)
@maxValue(1000)
param maximumInstances int = 40

@description('The memory of each instance, in MB. 2048 comes with one core, and 4096 with two.')
@allowed([2048, 4096])
param instanceMemoryMB int = 2048

var suffix = uniqueString(subscription().id, environmentName, location)
var tags = { 'azd-env-name': environmentName }
var deploysSpeech = speech && empty(settings.?TRANSCRIPTION_URL ?? '') && empty(settings.?SPEECH_ENDPOINT ?? '')
var speechRegion = empty(speechLocation) ? location : speechLocation
var deploysCentrifugo = push && empty(centrifugoUrl)
var ownCentrifugoUrl = push ? join(take(split(centrifugoUrl, '/'), 3), '/') : ''
var centrifugoSecrets = union(
  {
    CENTRIFUGO_HTTP_API_KEY: 'centrifugo-api-key'
    CENTRIFUGO_CLIENT_TOKEN_HMAC_SECRET_KEY: 'centrifugo-token-secret'
  },
  empty(redisAddress) ? {} : { CENTRIFUGO_ENGINE_REDIS_ADDRESS: 'redis-address' }
)

// A mirror's address may have a path, as in mirror.example.com/docker-hub.
var registryParts = filter(split(replace(imageRegistry, 'https://', ''), '/'), part => !empty(part))
var registryLogin = { server: registryParts[0], username: imageRegistryUsername, passwordSecretRef: 'registry' }
var registry = {
  address: join(registryParts, '/')
  logins: empty(imageRegistryUsername) ? [] : [registryLogin]
  secrets: empty(imageRegistryUsername) ? [] : [{ name: 'registry', value: imageRegistryPassword }]
}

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
    redundancy: storageRedundancy
    softDeleteDays: softDeleteDays
  }
}

module contentSafety 'modules/ai-service.bicep' = {
  name: 'content-safety'
  scope: group
  params: {
    name: 'cs-airlock-${suffix}'
    kind: 'ContentSafety'
    location: empty(contentSafetyLocation) ? location : contentSafetyLocation
    tags: tags
    principalId: identity.outputs.principalId
  }
}

module speechService 'modules/ai-service.bicep' = if (deploysSpeech) {
  name: 'speech'
  scope: group
  params: {
    // An account cannot move, so another region needs another name.
    name: 'speech-airlock-${uniqueString(suffix, speechRegion)}'
    kind: 'SpeechServices'
    location: speechRegion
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
      'moderation-key': moderationKey
      'redis-address': redisAddress
      'transcription-key': transcriptionKey
      'webhook-secret': webhookSecret
    }
  }
}

module monitoring 'modules/monitoring.bicep' = {
  name: 'monitoring'
  scope: group
  params: {
    name: 'airlock-${suffix}'
    tags: tags
    principalId: identity.outputs.principalId
    retentionDays: logRetentionDays
  }
}

module alerts 'modules/alerts.bicep' = {
  name: 'alerts'
  scope: group
  params: { insightsName: monitoring.outputs.insightsName, tags: tags, email: alertEmail }
}

module centrifugoEnvironment 'modules/centrifugo-environment.bicep' = if (deploysCentrifugo) {
  name: 'centrifugo-environment'
  scope: group
  params: {
    name: 'centrifugo-app-${suffix}'
    tags: tags
    vaultName: vault.outputs.name
    workspaceId: monitoring.outputs.workspaceId
    variablesFromVault: centrifugoSecrets
  }
}

module centrifugo 'modules/centrifugo.bicep' = if (deploysCentrifugo) {
  name: 'centrifugo'
  scope: group
  params: {
    name: 'centrifugo-app-${suffix}'
    tags: tags
    environmentId: centrifugoEnvironment!.outputs.id
    identityId: centrifugoEnvironment!.outputs.identityId
    vaultName: vault.outputs.name
    variablesFromVault: centrifugoSecrets
    origins: origins
    registry: registry
  }
}

module clamav 'modules/clamav.bicep' = if (scanForMalware) {
  name: 'clamav'
  scope: group
  params: {
    name: 'clamav-${suffix}'
    tags: tags
    workspaceId: monitoring.outputs.workspaceId
    registry: registry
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
    speechEndpoint: deploysSpeech ? speechService!.outputs.endpoint : ''
    hasModerationKey: !empty(moderationKey) || contains(keysInVault, 'moderation-key')
    hasTranscriptionKey: !empty(transcriptionKey) || contains(keysInVault, 'transcription-key')
    centrifugoUrl: deploysCentrifugo ? centrifugoEnvironment!.outputs.url : ownCentrifugoUrl
    publicBaseUrl: empty(publicBaseUrl) ? app.outputs.url : publicBaseUrl
    authJwksUrl: authJwksUrl
    authIssuer: authIssuer
    webhookUrl: webhookUrl
    previousAuthJwtVersion: previousAuthJwtVersion
    previousWebhookVersion: previousWebhookVersion
    clamdAddress: scanForMalware ? clamav!.outputs.address : ''
    more: settings
  }
}

// azd keeps these in its environment, where the hooks and `azd env get-value` find them.
output AIRLOCK_URL string = '${app.outputs.url}/api'
output AIRLOCK_PRINCIPAL_ID string = identity.outputs.principalId
output AZURE_RESOURCE_GROUP string = group.name
output AZURE_FUNCTION_APP_NAME string = app.outputs.name
output AZURE_KEY_VAULT_NAME string = vault.outputs.name
output AZURE_EVENT_TOPIC_NAME string = storage.outputs.topicName
output AZURE_STORAGE_ACCOUNT_NAME string = storage.outputs.name
