// Each query reads the app's log, in which a message is one JSON object.

@description('The Application Insights resource that the app logs to.')
param insightsName string

@description('Tags for each resource.')
param tags object

@description('Who is mailed when an alert fires, or empty.')
param email string

var events = 'traces | where message startswith "{" | extend entry = parse_json(message)'

// A rule fires when its query finds a row in the last 15 minutes.
var rules = [
  {
    name: 'poison-message'
    severity: 2
    description: 'A message failed every attempt. The exceptions logged before it say why.'
    query: 'where entry.event == "poison"'
  }
  {
    name: 'file-waiting'
    severity: 2
    description: 'A file has waited over 10 minutes for its verdict. Check Content Safety and the moderation queue.'
    query: 'where entry.event == "backlog" and todouble(entry.oldest_waiting_seconds) > 600'
  }
  {
    name: 'content-safety-failing'
    severity: 2
    description: 'Five or more calls to Content Safety failed. 401 and 403 mean a missing role, and 429 its rate limit.'
    query: 'where entry.event == "content_safety.failed" | summarize failures = count() | where failures >= 5'
  }
  {
    name: 'budget-nearly-used'
    severity: 2
    description: 'Four fifths of DAILY_BUDGET are used. Once all of it is, files wait until midnight, UTC.'
    query: 'where entry.event == "backlog" and tobool(entry.budget.is_nearly_used)'
  }
  {
    name: 'event-undelivered'
    severity: 2
    description: 'A webhook or a push has been failing for over an hour. It is tried for 30 days, and then given up.'
    query: 'where entry.event == "event.abandoned" or todouble(entry.undelivered.oldest_webhook_seconds) > 3600 or todouble(entry.undelivered.oldest_push_seconds) > 3600'
  }
  {
    name: 'sweep-silent'
    severity: 1
    description: 'The sweep has not reported. The app is stopped, cannot start or cannot log, so no other alert can fire.'
    query: 'where entry.event == "backlog" | summarize sweeps = count() | where sweeps == 0'
  }
]

resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: insightsName
}

resource operators 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: 'airlock-operators'
  location: 'global'
  tags: tags
  properties: {
    enabled: true
    groupShortName: 'Airlock'
    emailReceivers: empty(email) ? [] : [{ name: 'operators', emailAddress: email, useCommonAlertSchema: true }]
  }
}

resource alerts 'Microsoft.Insights/scheduledQueryRules@2022-06-15' = [
  for rule in rules: {
    name: 'airlock-${rule.name}'
    location: resourceGroup().location
    tags: tags
    kind: 'LogAlert'
    properties: {
      enabled: true
      description: rule.description
      severity: rule.severity
      scopes: [insights.id]
      evaluationFrequency: 'PT5M'
      windowSize: 'PT15M'
      autoMitigate: true
      // A new workspace may not have its tables yet.
      skipQueryValidation: true
      criteria: {
        allOf: [
          {
            query: '${events} | ${rule.query}'
            timeAggregation: 'Count'
            operator: 'GreaterThan'
            threshold: 0
            failingPeriods: { numberOfEvaluationPeriods: 1, minFailingPeriodsToAlert: 1 }
          }
        ]
      }
      actions: { actionGroups: [operators.id] }
    }
  }
]
