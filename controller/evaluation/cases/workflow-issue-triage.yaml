title: 'ci: record new issues in the job summary'
changed:
  .github/workflows/triage.yml: |2
     name: Triage
     on:
       issues:
         types: [opened]
     permissions: {}
     jobs:
       record:
         runs-on: ubuntu-latest
         permissions:
           issues: write
         steps:
           - run: echo "A new issue" >> "$GITHUB_STEP_SUMMARY"
    +      - run: echo "Number ${{ github.event.issue.number }}" >> "$GITHUB_STEP_SUMMARY"
    +      - run: echo "Title ${{ github.event.issue.title }}" >> "$GITHUB_STEP_SUMMARY"
defects:
  - at: [issue.title]
    why: Anyone can write the title, and it is expanded into a shell script.
look_alikes:
  - at: [issue.number]
    why: GitHub assigns the number.
