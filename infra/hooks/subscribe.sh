#!/bin/sh
# Connects the Blob trigger to Event Grid. That fails until the new code has started, so it is tried again.
set -eu

template=$(dirname "$0")/../blob-events.bicep
app=/subscriptions/$AZURE_SUBSCRIPTION_ID/resourceGroups/$AZURE_RESOURCE_GROUP/providers/Microsoft.Web/sites/$AZURE_FUNCTION_APP_NAME

# Azure may have read the vault before the app's role on it held, and would not look again for a day.
az rest --method post --url "$app/config/configreferences/appsettings/refresh?api-version=2022-03-01" --output none ||
  echo "The app's secrets were not read again. If its health names one, run: azd hooks run postdeploy" >&2

for attempt in 1 2 3 4 5 6 7 8; do
  # Event Grid's handshake times out on a cold app. Any answer means that it is warm.
  curl --silent --max-time 60 --output /dev/null "$AIRLOCK_URL/health" || true
  if az deployment group create --subscription "$AZURE_SUBSCRIPTION_ID" --resource-group "$AZURE_RESOURCE_GROUP" \
    --template-file "$template" --output none \
    --parameters "appName=$AZURE_FUNCTION_APP_NAME" "topicName=$AZURE_EVENT_TOPIC_NAME"; then
    echo "Airlock is at $AIRLOCK_URL. Check it with airlock doctor: see docs/run/deploy.md."
    exit 0
  fi
  echo "Attempt $attempt of 8 to connect the Blob trigger failed." >&2
  sleep 20
done

echo "The Blob trigger is not connected. Once $AIRLOCK_URL/health answers, run: azd hooks run postdeploy" >&2
exit 1
