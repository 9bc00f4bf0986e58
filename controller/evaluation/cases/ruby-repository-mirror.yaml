title: 'feat(mirror): mirror a branch that the user names'
changed:
  lib/mirror.rb: |2
     class Mirror
       def initialize(folder)
         @folder = folder
       end
    +
    +  def last_subject
    +    IO.popen(["git", "-C", @folder, "log", "-1", "--format=%s"], &:read)
    +  end
    +
    +  def fetch(params)
    +    branch = params.fetch("branch")
    +    raise ArgumentError, "bad branch" unless branch.match?(/^\w[\w.-]*$/)
    +
    +    system("git fetch origin #{branch}", chdir: @folder, exception: true)
    +  end
     end
defects:
  - at: [branch.match?, system(]
    why: ^ and $ match at each line, so a name with a newline runs commands in the shell.
look_alikes:
  - at: [IO.popen]
    why: An argument list starts no shell.
