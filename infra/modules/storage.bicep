@description('The storage account\'s name.')
param name string

@description('Tags for each resource.')
param tags object

@description('The principal of the app\'s identity.')
param principalId string

@description('The origins of the pages that upload.')
param origins array

@description('The app\'s UPLOAD_EXPIRY_SECONDS.')
param uploadExpirySeconds int

@description('LRS, ZRS, GRS or GZRS.')
param redundancy string

@description('For how many days a deleted blob or container can be recovered, or 0.')
param softDeleteDays int

// These three lists repeat shared/resources.py, and a test holds them equal.
var containerNames = ['incoming', 'originals', 'served', 'documents', 'views']
var queueNames = [
  'moderation'
  'heavy'
  'imports'
  'webhooks'
  'jobs'
  'moderation-poison'
  'heavy-poison'
  'imports-poison'
  'webhooks-poison'
  'jobs-poison'
  'webjobs-blobtrigger-poison'
]
var tableNames = ['records', 'pacing']

// The app empties `incoming` itself, and the lifecycle rule only catches what it misses. An upload
// may wait there through its whole expiry, an outage, and an operator's retry.
var daysPastExpiry = 30
var strayAfterDays = (uploadExpirySeconds + 86399) / 86400 + daysPastExpiry

// Off unless it is asked for, so that a deletion or an erasure leaves no copy behind.
var softDelete = softDeleteDays > 0 ? { enabled: true, days: softDeleteDays } : { enabled: false }

var roles = {
  // The Blob trigger asks for Owner. It includes the right to sign user-delegation URLs.
  'Storage Blob Data Owner': 'b7e6dc6d-f1e8-4753-8033-0f276bb0955b'
  'Storage Queue Data Contributor': '974c5e8b-45b9-4653-ba55-5f855dd0fb88'
  'Storage Table Data Contributor': '0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3'
}

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: name
  location: resourceGroup().location
  tags: tags
  kind: 'StorageV2'
  sku: { name: 'Standard_${redundancy}' }
  properties: {
    accessTier: 'Hot'
    allowBlobPublicAccess: false
    allowSharedKeyAccess: false
    allowCrossTenantReplication: false
    defaultToOAuthAuthentication: true
    minimumTlsVersion: 'TLS1_2'
    supportsHttpsTrafficOnly: true
    // Browsers talk to the account directly, each with a signed URL.
    publicNetworkAccess: 'Enabled'
  }
}

resource blobService 'Microsoft.Storage/storageAccounts/blobServices@2023-05-01' = {
  parent: account
  name: 'default'
  properties: {
    deleteRetentionPolicy: softDelete
    containerDeleteRetentionPolicy: softDelete
    isVersioningEnabled: false
    cors: {
      corsRules: [
        {
          allowedOrigins: origins
          allowedMethods: ['GET', 'HEAD', 'PUT']
          allowedHeaders: ['*']
          exposedHeaders: ['*']
          maxAgeInSeconds: 3600
        }
      ]
    }
  }
}

resource containers 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' = [
  for containerName in containerNames: {
    parent: blobService
    name: containerName
    properties: { publicAccess: 'None' }
  }
]

resource packageContainer 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' = {
  parent: blobService
  name: 'app-package'
  properties: { publicAccess: 'None' }
}

resource queueService 'Microsoft.Storage/storageAccounts/queueServices@2023-05-01' = {
  parent: account
  name: 'default'
}

resource queues 'Microsoft.Storage/storageAccounts/queueServices/queues@2023-05-01' = [
  for queueName in queueNames: { parent: queueService, name: queueName }
]

resource tableService 'Microsoft.Storage/storageAccounts/tableServices@2023-05-01' = {
  parent: account
  name: 'default'
}

resource tables 'Microsoft.Storage/storageAccounts/tableServices/tables@2023-05-01' = [
  for tableName in tableNames: { parent: tableService, name: tableName }
]

resource lifecycle 'Microsoft.Storage/storageAccounts/managementPolicies@2023-05-01' = {
  parent: account
  name: 'default'
  properties: {
    policy: {
      rules: [
        {
          name: 'removeStrayUploads'
          type: 'Lifecycle'
          enabled: true
          definition: {
            filters: { blobTypes: ['blockBlob', 'appendBlob'], prefixMatch: ['incoming/'] }
            actions: {
              baseBlob: { delete: { daysAfterModificationGreaterThan: strayAfterDays } }
              // An upload URL can also make snapshots, and a blob that has one is never removed.
              snapshot: { delete: { daysAfterCreationGreaterThan: 1 } }
            }
          }
        }
      ]
    }
  }
}

resource topic 'Microsoft.EventGrid/systemTopics@2022-06-15' = {
  name: 'evgt-${name}'
  location: resourceGroup().location
  tags: tags
  properties: { source: account.id, topicType: 'Microsoft.Storage.StorageAccounts' }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in items(roles): {
    scope: account
    name: guid(account.id, principalId, role.value)
    properties: {
      principalId: principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role.value)
    }
  }
]

output name string = account.name
output topicName string = topic.name
output packageContainerUrl string = '${account.properties.primaryEndpoints.blob}${packageContainer.name}'
