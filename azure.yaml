# yaml-language-server: $schema=https://raw.githubusercontent.com/Azure/azure-dev/main/schemas/v1.0/azure.yaml.json
name: airlock
requiredVersions:
  # Older versions may not know `remoteBuild`, or take a zip as `dist`.
  azd: ">= 1.24.0"
services:
  api:
    project: .
    host: function
    # The package is built here and deployed as it is. Azure's own build may install wheels for another Python.
    language: custom
    dist: dist/airlock.zip
    remoteBuild: false
    hooks:
      prepackage:
        posix: { shell: sh, run: python3.13 -m devkit.package }
        windows: { shell: pwsh, run: py -3.13 -m devkit.package }
hooks:
  preprovision:
    posix: { shell: sh, run: infra/hooks/keep-secrets.sh, interactive: true }
    windows: { shell: pwsh, run: infra/hooks/keep-secrets.ps1, interactive: true }
  postdeploy:
    posix: { shell: sh, run: infra/hooks/subscribe.sh, interactive: true }
    windows: { shell: pwsh, run: infra/hooks/subscribe.ps1, interactive: true }
