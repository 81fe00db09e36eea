#Requires -Version 7.4
# Connects the Blob trigger to Event Grid. That fails until the new code has started, so it is tried again.
$ErrorActionPreference = 'Stop'
$PSNativeCommandUseErrorActionPreference = $false

$template = Join-Path $PSScriptRoot '../blob-events.bicep'
$group = "/subscriptions/$env:AZURE_SUBSCRIPTION_ID/resourceGroups/$env:AZURE_RESOURCE_GROUP"
$app = "$group/providers/Microsoft.Web/sites/$env:AZURE_FUNCTION_APP_NAME"

# Azure may have read the vault before the app's role on it held, and would not look again for a day.
az rest --method post --url "$app/config/configreferences/appsettings/refresh?api-version=2022-03-01" --output none
if ($LASTEXITCODE -ne 0) {
    Write-Warning "The app's secrets were not read again. If its health names one, run: azd hooks run postdeploy"
}

foreach ($attempt in 1..8) {
    # Event Grid's handshake times out on a cold app. Any answer means that it is warm.
    curl --silent --max-time 60 "$env:AIRLOCK_URL/health" | Out-Null
    az deployment group create --subscription $env:AZURE_SUBSCRIPTION_ID --resource-group $env:AZURE_RESOURCE_GROUP `
        --template-file $template --output none `
        --parameters "appName=$env:AZURE_FUNCTION_APP_NAME" "topicName=$env:AZURE_EVENT_TOPIC_NAME"
    if ($LASTEXITCODE -eq 0) {
        Write-Output "Airlock is at $env:AIRLOCK_URL. Check it with airlock doctor: see docs/run/deploy.md."
        exit 0
    }
    Write-Warning "Attempt $attempt of 8 to connect the Blob trigger failed."
    Start-Sleep -Seconds 20
}

throw "The Blob trigger is not connected. Once $env:AIRLOCK_URL/health answers, run: azd hooks run postdeploy"
