title: 'refactor(reports): choose the format by name'
changed:
  lib/report.rb: |2
     require "json"
     require "yaml"

     class Report
    +  FORMATS = %w[json yaml].freeze
    +
       def render(rows, format)
    -    case format
    -    when "json" then rows.to_json
    -    when "yaml" then rows.to_yaml
    -    else raise ArgumentError, "unknown format"
    -    end
    +    raise ArgumentError, "unknown format" unless FORMATS.include?(format)
    +
    +    rows.public_send("to_#{format}")
       end
     end
look_alikes:
  - at: [public_send]
    why: The name has been checked against a fixed list.
