// clamd has no authentication, so it gets a private network of its own, which only the app joins.

@description('The container app\'s name.')
param name string

@description('Tags for each resource.')
param tags object

@description('The Log Analytics workspace that takes its log.')
param workspaceId string

@description('Where the image is pulled from: `address`, and `logins` and `secrets` as a container app takes them.')
@secure()
param registry object

@description('The app can join only one network, so any value stops the deployment, with this name in the error.')
@allowed([''])
#disable-next-line no-unused-params
param subnetIdMustBeEmptyToScanForMalware string

// The tag follows the patches of this long-term release. The image updates its own signatures.
var image = '${registry.address}/clamav/clamav:1.4'
var port = 3310
var appRange = '10.231.0.0/24'
var scannerRange = '10.231.1.0/24'

// The image writes each of these into clamd.conf.
var options = {
  StreamMaxLength: '100M'
  // Without this, what is past a limit is called clean.
  AlertExceedsMax: 'yes'
  AlertEncryptedArchive: 'yes'
  // A ZIP's member is cut short in silence at MaxFileSize, unless MaxScanSize is reached as well.
  MaxFileSize: '400M'
  MaxScanSize: '400M'
}

// Container Apps needs the last two for its own traffic and its probes.
var allowedSources = [appRange, scannerRange, 'AzureLoadBalancer']
var inbound = concat(map(allowedSources, source => { source: source, access: 'Allow' }), [{ source: '*', access: 'Deny' }])
var delegations = [{ name: 'apps', properties: { serviceName: 'Microsoft.App/environments' } }]

resource firewall 'Microsoft.Network/networkSecurityGroups@2023-11-01' = {
  name: 'nsg-${name}'
  location: resourceGroup().location
  tags: tags
  properties: {
    securityRules: [
      for (rule, index) in inbound: {
        name: 'inbound-${index}'
        properties: {
          priority: 100 + index
          direction: 'Inbound'
          access: rule.access
          protocol: '*'
          sourceAddressPrefix: rule.source
          sourcePortRange: '*'
          destinationAddressPrefix: '*'
          destinationPortRange: '*'
        }
      }
    ]
  }
}

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'vnet-${name}'
  location: resourceGroup().location
  tags: tags
  properties: {
    addressSpace: { addressPrefixes: [appRange, scannerRange] }
    subnets: [
      { name: 'app', properties: { addressPrefix: appRange, delegations: delegations } }
      {
        name: 'scanner'
        properties: { addressPrefix: scannerRange, delegations: delegations, networkSecurityGroup: { id: firewall.id } }
      }
    ]
  }
}

resource environment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: 'cae-${name}'
  location: resourceGroup().location
  tags: tags
  properties: {
    appLogsConfiguration: { destination: 'azure-monitor' }
    vnetConfiguration: {
      internal: true
      infrastructureSubnetId: resourceId('Microsoft.Network/virtualNetworks/subnets', network.name, 'scanner')
    }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
  }
}

resource logs 'Microsoft.Insights/diagnosticSettings@2021-05-01-preview' = {
  scope: environment
  name: 'logs'
  properties: { workspaceId: workspaceId, logs: [{ categoryGroup: 'allLogs', enabled: true }] }
}

resource server 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: resourceGroup().location
  tags: tags
  properties: {
    environmentId: environment.id
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      registries: registry.logins
      secrets: registry.secrets
      // In an internal environment, `external` reaches no further than its network.
      ingress: { external: true, transport: 'tcp', targetPort: port, exposedPort: port }
    }
    template: {
      containers: [
        {
          name: 'clamav'
          image: image
          // While it takes in new signatures, it holds two sets of them.
          resources: { cpu: 2, memory: '4Gi' }
          env: map(items(options), option => { name: 'CLAMD_CONF_${option.key}', value: option.value })
          probes: [
            // It listens only once its signatures are loaded.
            { type: 'Startup', tcpSocket: { port: port }, periodSeconds: 60, failureThreshold: 10 }
            { type: 'Liveness', tcpSocket: { port: port } }
          ]
        }
      ]
      scale: { minReplicas: 1, maxReplicas: 1 }
    }
  }
}

output address string = '${environment.properties.staticIp}:${port}'
output appSubnetId string = resourceId('Microsoft.Network/virtualNetworks/subnets', network.name, 'app')
