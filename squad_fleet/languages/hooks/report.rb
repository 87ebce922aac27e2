# Loaded through RUBYOPT. Records each test of RSpec, Minitest and test-unit as they get loaded.
# It requires nothing, since a gem that is loaded before Bundler may be of the wrong version.
module SquadReport
  FOLDER = ENV["SQUAD_REPORTS"]
  @cases = []

  # Runners that a test starts are part of that test, and must not report.
  def self.start
    ENV.delete("SQUAD_REPORTS")
  end

  def self.add(file, name, outcome, detail = "")
    file = file.to_s.empty? ? "" : File.expand_path(file)
    @cases << [file, name.map(&:to_s).reject(&:empty?), outcome, detail.to_s]
  end

  def self.json(value)
    return "[#{value.map { |each| json(each) }.join(",")}]" if value.is_a?(Array)

    text = value.dup.force_encoding("UTF-8").scrub
    %("#{text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}")
  end

  def self.write
    File.binwrite("#{FOLDER}/ruby-#{Process.pid}.json", json(@cases)) unless @cases.empty?
  end

  module RSpecReporter
    def example_started(*)
      SquadReport.start
      super
    end

    { passed: "passed", failed: "failed", pending: "skipped" }.each do |event, outcome|
      define_method("example_#{event}") do |example|
        data, error = example.metadata, example.exception
        groups = example.example_group.parent_groups.reverse.map(&:description)
        # The description that RSpec makes up for a one-liner depends on how it ends.
        title = data[:description_args].to_a.first || "example #{data[:scoped_id].to_s[/\d+$/]}"
        file = data[:rerun_file_path] || data[:file_path]
        SquadReport.add(file, [*groups, title], outcome, error && "#{error.class}: #{error.message}")
        super(example)
      end
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (\S+_spec\.rb)/, 1]
      outcome = context.include?("while loading") ? "unloaded" : "failed"
      SquadReport.add(file, [], outcome, "#{context}\n#{error.message}")
      super
    end
  end

  module MinitestReporter
    def start(*)
      SquadReport.start
      super
    end

    def record(result)
      outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      group = result.respond_to?(:klass) ? result.klass : result.class.name
      file = result.source_location.first if result.respond_to?(:source_location)
      # A spec's number changes whenever another is put before it.
      name = [*group.to_s.split("::"), result.name.sub(/\Atest_\d{4}_(?!anonymous)/, "")]
      SquadReport.add(file, name, outcome, result.failures.map(&:message).join("\n"))
      super
    end
  end

  module TestUnitCase
    def run(result, *, &block)
      SquadReport.start
      before = result.faults.size
      super
    ensure
      faults = result.faults.drop(before).reject { |fault| fault.label == "Notification" }
      is_skipped = faults.all? { |fault| %w[Omission Pending].include?(fault.label) }
      outcome = faults.empty? ? "passed" : is_skipped ? "skipped" : "failed"
      file = method(method_name).source_location.to_a.first if respond_to?(method_name)
      name = [*self.class.name.to_s.split("::"), local_name]
      SquadReport.add(file, name, outcome, faults.map(&:message).join("\n"))
    end
    ruby2_keywords(:run) if respond_to?(:ruby2_keywords, true)
  end

  if FOLDER
    at_exit { write }
    name_of = Module.instance_method(:name)
    waiting = {
      "RSpec::Core::Reporter" => RSpecReporter,
      "Minitest::CompositeReporter" => MinitestReporter,
      "Test::Unit::TestCase" => TestUnitCase
    }
    TracePoint.new(:end) do |event|
      addition = waiting.delete(name_of.bind(event.self).call)
      event.self.prepend(addition) if addition
    end.enable
  end
end
