apiVersion: pullwarden.dev/v1alpha1
kind: PullRequestPolicy
metadata: {name: every-field}
spec:
  suspend: false
  team: payments
  validation:
    mode: warn
    types: [feat, fix, docs, style, refactor, perf, test, build, ci, chore, revert]
    scopes: []
    requireScope: false
    maxTitleLength: 0
    prefix: ''
    requirePrefix: false
    prefixMessage: ''
    prefixExample: ''
    minDescriptionLength: 20
    reverts: allow
    bots: exempt
    botAuthors: []
    releases: exempt
    releaseLabels: ['autorelease: pending', 'autorelease: snapshot']
  autofix:
    enabled: true
    labels: [pullwarden/autofix, driftlessaf/autofix]
    maxAttempts: 2
    model: ''
  review:
    enabled: true
    trigger: label
    labels: [pullwarden/review]
    forks: commit
    maxAutomatic: 5
    mode: observe
    skip:
      authors: ['dependabot[bot]']
      labels: [skip-review]
      titles: [^wip]
      baseBranches: [release/*]
      headBranches: [renovate/*]
    skills: [correctness, security-review]
    guidelines: [/AGENTS.md, /CLAUDE.md, /STYLE.md, /.github/copilot-instructions.md]
    ignore: []
    model: ''
    skillModels: {security-review: claude-sonnet-5-5}
    categories:
    - name: billing
      rules:
      - weight: 3.0
        paths: [billing/**]
        kinds: []
        diff: ''
        share: proportional
        title: ''
        body: ''
        reason: ''
      focus: [rounding]
      skip: []
      skills: []
    categoriesChooseSkills: true
    contextTokens: 8000
    refute: false
    proofs: require
    allowApply: false
    engine: panel
    managedAgent: ''
    managedResume: true
    managedGh: false
    effort: default
    serviceTier: default
    timeoutSeconds: 900
    maxOutputTokens: 0
  answers: {enabled: true, maxPerPullRequest: 30}
  lessons: {propose: list}
  ci:
    enabled: true
    fix: true
    commands:
      lint: {run: ruff format --check ., fixer: ruff format .}
  sandbox: {image: 'python:3.12', test: 'pytest {path}', timeoutSeconds: 60, maxRuns: 40}
  gate: {minConfidence: 0.6, minMeanConfidence: 0.7, holdPrivateSecurity: false}
  override:
    roles: [maintain, admin]
    allowAuthor: false
  budget: {reviewBaseUsd: 1.0, perAttemptUsd: 2.5, perAnswerUsd: 0.5, perPullRequestUsd: 10.0, perDayUsd: 50.0, perInstallationDayUsd: 500.0, perMonthUsd: 200.0, perTeamMonthUsd: 1000.0}
  repositories: ['*']
  inherit: true
  locked: [review.mode, budget]
  repositoryOverrides: [validation, review.skills, review.guidelines, review.ignore]
