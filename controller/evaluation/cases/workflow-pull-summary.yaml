title: 'ci: put the title in the job summary'
changed:
  .github/workflows/summary.yml: |2
     name: Summary
     on: pull_request
     permissions: {}
     jobs:
       summary:
         runs-on: ubuntu-latest
         steps:
           - run: echo "Checked" >> "$GITHUB_STEP_SUMMARY"
    +      - run: printf '%s\n' "$TITLE" >> "$GITHUB_STEP_SUMMARY"
    +        env:
    +          TITLE: ${{ github.event.pull_request.title }}
look_alikes:
  - at: [pull_request.title, printf]
    why: The title travels in a quoted variable, so the shell never parses it.
