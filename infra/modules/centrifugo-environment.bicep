// All that Centrifugo needs but its container. The app takes the address from here, and so never waits for an image.

@description('The name that the container app will have.')
param name string

@description('Tags for each resource.')
param tags object

@description('The vault that holds Centrifugo\'s secrets.')
param vaultName string

@description('The Log Analytics workspace that takes its log.')
param workspaceId string

@description('The secret of the vault behind each of Centrifugo\'s secret variables.')
param variablesFromVault object

var keyVaultSecretsUser = '4633458b-17de-408a-b874-0445c86b69e6'

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: vaultName
}

resource secrets 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = [
  for variable in items(variablesFromVault): { parent: vault, name: variable.value }
]

// Its own identity, which can read its own secrets and nothing else.
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'id-${name}'
  location: resourceGroup().location
  tags: tags
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for (variable, index) in items(variablesFromVault): {
    scope: secrets[index]
    name: guid(vault.id, variable.value, identity.id, keyVaultSecretsUser)
    properties: {
      principalId: identity.properties.principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', keyVaultSecretsUser)
    }
  }
]

resource environment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: 'cae-${name}'
  location: resourceGroup().location
  tags: tags
  properties: {
    // Logging through Azure Monitor needs no workspace key.
    appLogsConfiguration: { destination: 'azure-monitor' }
    // Without a profile, Azure makes the legacy kind of environment.
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
  }
  // A role takes a while to hold, and creating the environment gives it that time.
  dependsOn: [access]
}

resource logs 'Microsoft.Insights/diagnosticSettings@2021-05-01-preview' = {
  scope: environment
  name: 'logs'
  properties: { workspaceId: workspaceId, logs: [{ categoryGroup: 'allLogs', enabled: true }] }
}

output id string = environment.id
output identityId string = identity.id
output url string = 'https://${name}.${environment.properties.defaultDomain}'
