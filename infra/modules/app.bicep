@description('The function app\'s name.')
param name string

@description('Tags for each resource.')
param tags object

@description('The resource id of the app\'s identity.')
param identityId string

@description('The container that holds the deployed code.')
param packageContainerUrl string

@description('The origins of the pages that call the API.')
param origins array

@description('The subnet that the app\'s outgoing traffic joins, or empty.')
param subnetId string

@description('How many instances are kept warm, by scale group.')
param alwaysReady object

@description('Requests that one instance serves at a time. Azure\'s default for Python is one.')
param httpConcurrency int

@description('How far each scale group scales out.')
param maximumInstances int

@description('Memory of each instance, in MB.')
param instanceMemoryMB int

var warmGroups = filter(items(alwaysReady), group => group.value > 0)

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: 'plan-${name}'
  location: resourceGroup().location
  tags: tags
  kind: 'functionapp'
  sku: { name: 'FC1', tier: 'FlexConsumption' }
  properties: { reserved: true }
}

resource app 'Microsoft.Web/sites@2023-12-01' = {
  name: name
  location: resourceGroup().location
  // azd finds where to deploy by this tag.
  tags: union(tags, { 'azd-service-name': 'api' })
  kind: 'functionapp,linux'
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identityId}': {} } }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    keyVaultReferenceIdentity: identityId
    virtualNetworkSubnetId: empty(subnetId) ? null : subnetId
    siteConfig: { minTlsVersion: '1.2', cors: { allowedOrigins: origins } }
    functionAppConfig: {
      runtime: { name: 'python', version: '3.13' }
      deployment: {
        storage: {
          type: 'blobContainer'
          value: packageContainerUrl
          authentication: { type: 'UserAssignedIdentity', userAssignedIdentityResourceId: identityId }
        }
      }
      scaleAndConcurrency: {
        instanceMemoryMB: instanceMemoryMB
        maximumInstanceCount: maximumInstances
        alwaysReady: map(warmGroups, group => { name: group.key, instanceCount: group.value })
        triggers: { http: { perInstanceConcurrency: httpConcurrency } }
      }
    }
  }
}

output name string = app.name
output url string = 'https://${app.properties.defaultHostName}'
