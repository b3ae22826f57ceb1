- id: elbowroom
  name: elbowroom check --staged
  description: Stops a commit that would not merge with another worktree or the default branch.
  entry: elbowroom check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
