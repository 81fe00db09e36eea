// One keyless account of Azure's AI services, and the app's role on it.

@description('The account\'s name, and its subdomain.')
param name string

@description('A region that offers the service.')
param location string

@description('Which service it is.')
@allowed(['ContentSafety', 'SpeechServices'])
param kind string

@description('Tags for each resource.')
param tags object

@description('The principal of the app\'s identity.')
param principalId string

var cognitiveServicesUser = 'a97b65f3-24c7-4388-baec-2e87135dc908'
var cognitiveServicesSpeechUser = 'f2dc8367-1007-4938-bd23-fe263f013447'
var role = kind == 'SpeechServices' ? cognitiveServicesSpeechUser : cognitiveServicesUser

resource account 'Microsoft.CognitiveServices/accounts@2023-05-01' = {
  name: name
  location: location
  tags: tags
  kind: kind
  sku: { name: 'S0' }
  properties: {
    // A regional endpoint takes keys only; tokens need the account's own subdomain.
    customSubDomainName: name
    disableLocalAuth: true
    publicNetworkAccess: 'Enabled'
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: account
  name: guid(account.id, principalId, role)
  properties: {
    principalId: principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
  }
}

output endpoint string = account.properties.endpoint
