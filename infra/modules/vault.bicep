// The vault holds the only copy of each secret. A deployment writes one only when it is given a
// value or told to generate one, so deploying again, from any machine, changes none.

@description('The vault\'s name.')
param name string

@description('Tags for each resource.')
param tags object

@description('The principal of the app\'s identity.')
param principalId string

@description('A value for each secret, by name. An empty one leaves the secret as it is.')
@secure()
param given object

@description('Whether a secret with no given value gets a random one.')
param generate bool

@description('Never passed: Bicep allows newGuid() only as a default.')
@secure()
param randomJwtSecret string = newGuid()

@description('Never passed.')
@secure()
param randomApiKey string = newGuid()

@description('Never passed.')
@secure()
param randomTokenSecret string = newGuid()

@description('Never passed.')
@secure()
param randomWebhookSecret string = newGuid()

var keyVaultSecretsUser = '4633458b-17de-408a-b874-0445c86b69e6'

var generated = {
  'auth-jwt-secret': randomJwtSecret
  'centrifugo-api-key': randomApiKey
  'centrifugo-token-secret': randomTokenSecret
  'webhook-secret': 'whsec_${base64(randomWebhookSecret)}'
}

// The preprovision hook takes the last of these as proof that all were written.
var secretNames = [
  'moderation-key'
  'transcription-key'
  'redis-address'
  'centrifugo-api-key'
  'centrifugo-token-secret'
  'webhook-secret'
  'auth-jwt-secret'
]

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: name
  location: resourceGroup().location
  tags: tags
  properties: {
    sku: { family: 'A', name: 'standard' }
    tenantId: subscription().tenantId
    enableRbacAuthorization: true
  }
}

@batchSize(1)
resource secrets 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = [
  for secretName in secretNames: if (!empty(given[secretName]) || (generate && contains(generated, secretName))) {
    parent: vault
    name: secretName
    properties: { value: empty(given[secretName]) ? generated[?secretName] : given[secretName] }
  }
]

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: vault
  name: guid(vault.id, principalId, keyVaultSecretsUser)
  properties: {
    principalId: principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', keyVaultSecretsUser)
  }
}

output name string = vault.name
