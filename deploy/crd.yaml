# Generated from the policy model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pullrequestpolicies.pullwarden.dev
spec:
  group: pullwarden.dev
  scope: Namespaced
  names:
    kind: PullRequestPolicy
    plural: pullrequestpolicies
    singular: pullrequestpolicy
    shortNames:
    - prp
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Repositories
      type: integer
      jsonPath: .status.matchedRepositories
    - name: USD-Today
      type: string
      jsonPath: .status.spendTodayUsd
    - name: Suspended
      type: boolean
      jsonPath: .spec.suspend
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Steers pullwarden in the repositories it matches. Unset fields inherit.
        type: object
        properties:
          spec:
            properties:
              suspend:
                description: Stops edits and paid work. Validation goes on.
                type: boolean
              team:
                description: Who pays. Spend is recorded under this name, in lower case.
                maxLength: 100
                pattern: ^[^\x00-\x1f\x7f]*$
                type: string
              validation:
                properties:
                  mode:
                    description: '`warn` shows faults and does not block. `observe` records them and writes nothing.'
                    enum:
                    - enforce
                    - warn
                    - observe
                    - 'off'
                    - false
                    x-kubernetes-preserve-unknown-fields: true
                  types:
                    description: The types that a title may have.
                    items:
                      pattern: ^[a-z][a-z0-9-]*$
                      type: string
                    minItems: 1
                    type: array
                  scopes:
                    description: The scopes that a title may have, with `*` as a wildcard unless alone. Empty allows any.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    type: array
                  requireScope:
                    description: Whether a title must have a scope.
                    type: boolean
                  maxTitleLength:
                    description: The longest title, in characters. 0 sets no limit.
                    maximum: 256
                    minimum: 0
                    type: integer
                  prefix:
                    description: 'What may stand before the type: `emoji`, or a regular expression.'
                    maxLength: 200
                    type: string
                  requirePrefix:
                    description: Whether a title must have that prefix, if one is set.
                    type: boolean
                  prefixMessage:
                    description: Plain text that tells authors what the prefix is, in place of the regular expression.
                    maxLength: 300
                    type: string
                  prefixExample:
                    description: A title to show when the prefix is missing.
                    maxLength: 256
                    type: string
                  minDescriptionLength:
                    description: The fewest visible characters in a description.
                    maximum: 2000
                    minimum: 0
                    type: integer
                  reverts:
                    description: "`allow` passes what GitHub's revert button writes; `conventional` asks for `revert: …`."
                    enum:
                    - allow
                    - conventional
                    type: string
                  bots:
                    description: "`exempt` passes bots' PRs; `format` checks only the title's form and type."
                    enum:
                    - exempt
                    - format
                    - enforce
                    type: string
                  botAuthors:
                    description: User accounts to treat as bots, such as a self-hosted Renovate's.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    type: array
                  releases:
                    description: Whether release PRs are validated. They are never edited.
                    enum:
                    - exempt
                    - enforce
                    type: string
                  releaseLabels:
                    description: Labels that mark a release PR.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    type: array
                type: object
              autofix:
                properties:
                  enabled:
                    description: Whether autofix may run. `ENABLE_AUTOFIX` must be true as well.
                    type: boolean
                  labels:
                    description: Any of these labels lets autofix edit a PR.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    minItems: 1
                    type: array
                  maxAttempts:
                    description: Agent runs for one head, title and description. A PR gets 6 in its life.
                    maximum: 6
                    minimum: 0
                    type: integer
                  model:
                    description: The model to use in place of `AGENT_MODEL`, or `none`.
                    maxLength: 200
                    type: string
                type: object
              review:
                properties:
                  enabled:
                    description: Whether reviews may run. `ENABLE_REVIEW` must be true as well.
                    type: boolean
                  trigger:
                    description: What starts a review. A command always can.
                    enum:
                    - label
                    - automatic
                    - command
                    type: string
                  labels:
                    description: Any of these labels asks for reviews.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    minItems: 1
                    type: array
                  forks:
                    description: '`commit` needs a label or command for each commit of a fork; `trusted` does not.'
                    enum:
                    - commit
                    - trusted
                    type: string
                  maxAutomatic:
                    description: How many reviews a PR gets before each further one has to be asked for.
                    maximum: 100
                    minimum: 0
                    type: integer
                  mode:
                    description: Only a `blocking` check can fail. `observe` reviews and records, and writes nothing.
                    enum:
                    - advisory
                    - blocking
                    - observe
                    type: string
                  skip:
                    description: Pull requests that get no review unless a command asks for one.
                    properties:
                      authors:
                        description: Logins, such as `dependabot[bot]`, with `*` as a wildcard.
                        items:
                          maxLength: 200
                          minLength: 1
                          type: string
                        type: array
                      labels:
                        description: Labels, with `*` as a wildcard.
                        items:
                          maxLength: 200
                          minLength: 1
                          type: string
                        type: array
                      titles:
                        description: Regular expressions, searched for in the title, in any case.
                        items:
                          maxLength: 500
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                      baseBranches:
                        description: Branches that are merged into, with `*` as a wildcard.
                        items:
                          maxLength: 200
                          minLength: 1
                          type: string
                        type: array
                      headBranches:
                        description: Branches that are merged from, with `*` as a wildcard.
                        items:
                          maxLength: 200
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  skills:
                    description: The skills to run. Left unset, a repository's own skills run beside these.
                    items:
                      maxLength: 64
                      pattern: ^[a-z0-9][a-z0-9_-]*$
                      type: string
                    maxItems: 10
                    minItems: 1
                    type: array
                  guidelines:
                    description: Guides for the reviewer, as `.gitignore` patterns. Unset, changed folders add their own.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 500
                    type: array
                  ignore:
                    description: Files to leave out, as `.gitignore` patterns.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 500
                    type: array
                  model:
                    description: The model to use in place of `AGENT_MODEL`, or `none`.
                    maxLength: 200
                    type: string
                  skillModels:
                    additionalProperties:
                      maxLength: 200
                      type: string
                    description: A model for each skill that should not use the review's. `none` switches it off.
                    type: object
                  categories:
                    description: Kinds of change, beside those that ship.
                    items:
                      properties:
                        name:
                          description: What the summary calls it.
                          maxLength: 64
                          pattern: ^\w[\w /.-]*$
                          type: string
                        rules:
                          description: Their scores add up.
                          items:
                            description: It scores when all that it sets holds.
                            properties:
                              weight:
                                description: What it adds to the category's score. A category needs 1, and the highest wins.
                                maximum: 100
                                minimum: -100
                                type: number
                              paths:
                                description: Changed files must match these `.gitignore` patterns.
                                items:
                                  maxLength: 200
                                  minLength: 1
                                  type: string
                                maxItems: 500
                                type: array
                              kinds:
                                description: Changed files must be `added`, `modified`, `deleted` or `renamed`.
                                items:
                                  enum:
                                  - added
                                  - modified
                                  - deleted
                                  - renamed
                                  type: string
                                type: array
                              diff:
                                description: A regular expression over a file's changed lines, each starting with `+` or `-`.
                                maxLength: 500
                                type: string
                              share:
                                description: Whether it scores by the share of files that match, for any, or only for all.
                                enum:
                                - proportional
                                - any
                                - all
                                type: string
                              title:
                                description: A regular expression over the title, in any case.
                                maxLength: 500
                                type: string
                              body:
                                description: A regular expression over the description, in any case.
                                maxLength: 500
                                type: string
                              reason:
                                description: What the summary says when this rule decides.
                                maxLength: 200
                                type: string
                            type: object
                          maxItems: 20
                          type: array
                        focus:
                          description: What reviewers should look at hardest.
                          items:
                            maxLength: 200
                            minLength: 1
                            type: string
                          maxItems: 20
                          type: array
                        skip:
                          description: What reviewers should leave alone.
                          items:
                            maxLength: 200
                            minLength: 1
                            type: string
                          maxItems: 20
                          type: array
                        skills:
                          description: The skills worth paying for. Empty means all that the policy runs.
                          items:
                            maxLength: 64
                            pattern: ^[a-z0-9][a-z0-9_-]*$
                            type: string
                          maxItems: 10
                          type: array
                      required:
                      - name
                      - rules
                      type: object
                    maxItems: 100
                    type: array
                  categoriesChooseSkills:
                    description: Whether a change's category may leave skills out.
                    type: boolean
                  contextTokens:
                    description: How much unchanged code the first prompt carries.
                    maximum: 32000
                    minimum: 0
                    type: integer
                  refute:
                    description: Whether a second pass tries to refute each finding before it is posted.
                    type: boolean
                  proofs:
                    description: "`try` runs a finding's test in the sandbox. `require` also holds back unproved faults."
                    enum:
                    - 'off'
                    - try
                    - require
                    type: string
                  allowApply:
                    description: Whether people with write permission may have the open suggestions committed.
                    type: boolean
                  engine:
                    description: "`managed` hands the review to a Gemini managed agent, which may run the repository's code."
                    enum:
                    - panel
                    - managed
                    type: string
                  managedAgent:
                    description: That agent's name.
                    maxLength: 200
                    pattern: ^[\w./-]*$
                    type: string
                  managedResume:
                    description: Whether its follow-ups resume its sandbox and conversation.
                    type: boolean
                  managedGh:
                    description: Whether its sandbox gets the `gh` program, to read the repository's issues and PRs.
                    type: boolean
                  effort:
                    description: How hard the model thinks, where it can be told.
                    enum:
                    - default
                    - low
                    - medium
                    - high
                    type: string
                  serviceTier:
                    description: The provider's service tier, where it has them.
                    enum:
                    - default
                    - flex
                    - priority
                    type: string
                  timeoutSeconds:
                    description: How long the skills of one review may take. The `flex` tier often needs more.
                    maximum: 7200
                    minimum: 30
                    type: integer
                  maxOutputTokens:
                    description: The longest reply, thinking included. 0 is 32,000, or 16,000 on OpenAI's chat API.
                    maximum: 128000
                    minimum: 0
                    type: integer
                type: object
              answers:
                properties:
                  enabled:
                    description: Whether comments that mention `@pullwarden` get replies. Commands work either way.
                    type: boolean
                  maxPerPullRequest:
                    description: How many replies a PR's maintainers and author get in its life, free ones included.
                    maximum: 200
                    minimum: 1
                    type: integer
                type: object
              lessons:
                properties:
                  propose:
                    description: What becomes of `remember` and of dismissals' reasons. `list` keeps them, and opens no PR.
                    enum:
                    - pull-request
                    - list
                    - 'off'
                    type: string
                type: object
              ci:
                properties:
                  enabled:
                    description: Whether failed CI jobs are explained in the check `pullwarden/ci`. That needs no model.
                    type: boolean
                  fix:
                    description: Whether a mend is tried in the sandbox, for the jobs that `commands` names.
                    type: boolean
                  commands:
                    additionalProperties:
                      properties:
                        run:
                          description: The shell command that repeats the job's check in the sandbox.
                          maxLength: 2000
                          minLength: 1
                          type: string
                        fixer:
                          description: A shell command that may mend a failure with no model, such as a formatter.
                          maxLength: 2000
                          type: string
                      required:
                      - run
                      type: object
                    description: Commands by job name, with `*` as a wildcard. The exact name wins, and then the longest.
                    maxProperties: 100
                    type: object
                type: object
              sandbox:
                properties:
                  image:
                    description: The container image that holds the project's dependencies, for `SANDBOX=kubernetes`.
                    maxLength: 400
                    pattern: ^[\w./:@-]*$
                    type: string
                  test:
                    description: The shell command that runs one test file, `{path}`. Go needs `{dir}` and `{tests}`.
                    maxLength: 2000
                    type: string
                  timeoutSeconds:
                    description: How long one run may take.
                    maximum: 1800
                    minimum: 1
                    type: integer
                  maxRuns:
                    description: How many runs one review may make. A proof takes up to four.
                    maximum: 400
                    minimum: 0
                    type: integer
                type: object
              gate:
                properties:
                  minConfidence:
                    description: A finding with less confidence is withheld.
                    maximum: 1
                    minimum: 0
                    type: number
                  minMeanConfidence:
                    description: A review whose other findings average less is held for a person.
                    maximum: 1
                    minimum: 0
                    type: number
                  holdPrivateSecurity:
                    description: Whether a critical security finding holds the review on a private repository too.
                    type: boolean
                type: object
              override:
                properties:
                  roles:
                    description: 'Who may pass a blocking check: these repository roles, and higher. Empty lets no one.'
                    items:
                      enum:
                      - write
                      - maintain
                      - admin
                      type: string
                    type: array
                  allowAuthor:
                    description: Whether someone with such a role may do so on their own PR.
                    type: boolean
                type: object
              budget:
                properties:
                  reviewBaseUsd:
                    description: What any review attempt may spend. Each 100,000 characters of patch add $1.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perAttemptUsd:
                    description: The most that one autofix or review attempt may spend.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perAnswerUsd:
                    description: The most that one attempt at answering a question may spend, within `perAttemptUsd`.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perPullRequestUsd:
                    description: The most that one PR may spend in its life.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perDayUsd:
                    description: The most that one repository may spend in a UTC day.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perInstallationDayUsd:
                    description: The most that all of an installation's repositories may spend in a UTC day.
                    maximum: 1000000
                    minimum: 0
                    type: number
                  perMonthUsd:
                    maximum: 1000000
                    minimum: 0
                    type: number
                    description: The most that one repository may spend in a UTC month. Unset, there is no cap.
                  perTeamMonthUsd:
                    maximum: 1000000
                    minimum: 0
                    type: number
                    description: The most that all of a `team`'s repositories may spend in a UTC month. Unset, no cap.
                type: object
              repositories:
                description: '`owner/name` patterns, with `*` as a wildcard. The most specific match wins.'
                items:
                  pattern: ^(\*|[^/\s]+/[^/\s]+)$
                  type: string
                minItems: 1
                type: array
              inherit:
                description: Whether this policy builds on the next best match. Otherwise it replaces it.
                type: boolean
              locked:
                description: The sections or dotted fields that no more specific policy or repository file may change.
                items:
                  maxLength: 200
                  minLength: 1
                  type: string
                maxItems: 200
                type: array
              repositoryOverrides:
                description: The sections or dotted fields that a repository's own file may set. Never budgets.
                items:
                  type: string
                  enum:
                  - answers
                  - answers.enabled
                  - autofix
                  - autofix.enabled
                  - autofix.labels
                  - autofix.model
                  - ci
                  - ci.commands
                  - ci.enabled
                  - ci.fix
                  - gate
                  - gate.holdPrivateSecurity
                  - gate.minConfidence
                  - gate.minMeanConfidence
                  - lessons
                  - lessons.propose
                  - override
                  - override.allowAuthor
                  - override.roles
                  - review
                  - review.allowApply
                  - review.categories
                  - review.categoriesChooseSkills
                  - review.contextTokens
                  - review.effort
                  - review.enabled
                  - review.forks
                  - review.guidelines
                  - review.ignore
                  - review.labels
                  - review.managedAgent
                  - review.managedGh
                  - review.managedResume
                  - review.maxOutputTokens
                  - review.mode
                  - review.model
                  - review.proofs
                  - review.refute
                  - review.serviceTier
                  - review.skillModels
                  - review.skills
                  - review.skip
                  - review.skip.authors
                  - review.skip.baseBranches
                  - review.skip.headBranches
                  - review.skip.labels
                  - review.skip.titles
                  - review.timeoutSeconds
                  - review.trigger
                  - sandbox
                  - sandbox.image
                  - sandbox.test
                  - sandbox.timeoutSeconds
                  - validation
                  - validation.botAuthors
                  - validation.bots
                  - validation.maxTitleLength
                  - validation.minDescriptionLength
                  - validation.mode
                  - validation.prefix
                  - validation.prefixExample
                  - validation.prefixMessage
                  - validation.releaseLabels
                  - validation.releases
                  - validation.requirePrefix
                  - validation.requireScope
                  - validation.reverts
                  - validation.scopes
                  - validation.types
                type: array
            type: object
          status:
            properties:
              observedGeneration:
                description: The generation that this status describes.
                type: integer
              conditions:
                description: '`Ready` is true when that generation is in force.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
              matchedRepositories:
                type: integer
                description: How many known repositories this policy steers.
              repositories:
                description: The first of them, by name.
                items:
                  type: string
                type: array
              spendTodayUsd:
                type: string
                description: What they have spent in this UTC day.
              lastGoodGeneration:
                type: integer
                description: The latest generation that could be used.
              lastGoodSpec:
                x-kubernetes-preserve-unknown-fields: true
                type: object
                description: Its spec, which stays in force while a later one cannot be used.
            type: object
