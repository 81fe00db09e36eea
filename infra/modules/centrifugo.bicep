@description('The container app\'s name.')
param name string

@description('Tags for each resource.')
param tags object

@description('The resource id of its Container Apps environment.')
param environmentId string

@description('The resource id of the identity that reads its secrets.')
param identityId string

@description('The vault that holds Centrifugo\'s secrets.')
param vaultName string

@description('The secret of the vault behind each secret variable. Without one for Redis, replicas would share no events.')
param variablesFromVault object

@description('The origins of the pages that may connect.')
param origins array

@description('Where the image is pulled from: `address`, and `logins` and `secrets` as a container app takes them.')
@secure()
param registry object

// A mirror keeps the digest, so whatever the registry, this is the same image.
var image = 'centrifugo/centrifugo:v6.9.1@sha256:8ba0c9443dadedc21b20254b3fc76f35c1998b29acc7cdec877ea0c3636c237e'
var port = 8000
var usesRedis = contains(variablesFromVault, 'CENTRIFUGO_ENGINE_REDIS_ADDRESS')

// No namespace lets a client subscribe, publish or read history: its token alone names its channels.
var variables = {
  CENTRIFUGO_CHANNEL_NAMESPACES: string(loadJsonContent('../centrifugo-namespaces.json'))
  CENTRIFUGO_CLIENT_ALLOWED_ORIGINS: join(origins, ' ')
  CENTRIFUGO_ENGINE_TYPE: usesRedis ? 'redis' : 'memory'
  CENTRIFUGO_HEALTH_ENABLED: 'true'
  // At `info` it logs the tokens that it refuses.
  CENTRIFUGO_LOG_LEVEL: 'warn'
  CENTRIFUGO_USAGE_STATS_DISABLED: 'true'
}

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: vaultName
}

resource server 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: resourceGroup().location
  tags: tags
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identityId}': {} } }
  properties: {
    environmentId: environmentId
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      ingress: { external: true, targetPort: port, transport: 'http', allowInsecure: false }
      // With no version in its address, a changed secret is fetched and restarts the server.
      secrets: concat(
        map(items(variablesFromVault), item => {
          name: item.value
          keyVaultUrl: '${vault.properties.vaultUri}secrets/${item.value}'
          identity: identityId
        }),
        registry.secrets
      )
      registries: registry.logins
    }
    template: {
      containers: [
        {
          name: 'centrifugo'
          image: '${registry.address}/${image}'
          resources: { cpu: json('0.25'), memory: '0.5Gi' }
          env: concat(
            map(items(variables), item => { name: item.key, value: item.value }),
            map(items(variablesFromVault), item => { name: item.key, secretRef: item.value })
          )
          probes: [{ type: 'Liveness', httpGet: { path: '/health', port: port } }]
        }
      ]
      scale: {
        minReplicas: usesRedis ? 2 : 1
        maxReplicas: usesRedis ? 10 : 1
        // Sockets stay open, so the rate of requests says little about the load.
        rules: [
          { name: 'cpu', custom: { type: 'cpu', metadata: { type: 'Utilization', value: '70' } } }
          { name: 'memory', custom: { type: 'memory', metadata: { type: 'Utilization', value: '70' } } }
        ]
      }
    }
  }
}
