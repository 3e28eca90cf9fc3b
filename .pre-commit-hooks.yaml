# A bump changes a lockfile and no source, so the hooks take no file names.
# pre-commit builds `language: rust` without Cargo.lock; the wheel is built with it.
- id: sdkshift-check
  name: sdkshift check
  description: Fails if a Pulumi SDK is bumped while code is left to migrate
  entry: sdkshift check
  language: python
  pass_filenames: false
  always_run: true
- id: sdkshift-apply
  name: sdkshift apply
  description: Migrates the code when a Pulumi SDK is bumped
  entry: sdkshift apply
  language: python
  pass_filenames: false
  always_run: true
