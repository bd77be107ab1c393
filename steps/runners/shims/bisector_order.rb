# frozen_string_literal: true

# Loaded through RUBYOPT into every Ruby process of the user's command. In one that goes on to run
# minitest or RSpec, it reports each test and imposes an order. steps/runners/shim.c has the protocol.
# It requires no library, which could clash with the versions that Bundler wants.
module BisectorOrder
  HOME = "#{Dir.pwd}/"
  UNLOADED = ENV['BISECT_UNLOADED'] ? File.binread(ENV['BISECT_UNLOADED']).force_encoding('UTF-8').split("\n") : []

  def self.relative(path)
    File.expand_path(path, HOME).delete_prefix(HOME)
  end

  # `require` passes over what it takes to be loaded.
  $LOADED_FEATURES.concat(UNLOADED.map { |file| File.expand_path(file) })

  # The plan to follow and the events to write, for one run.
  class Session
    attr_reader :plan

    # Takes the variables, so that a suite that a test starts is left alone.
    def initialize(runner)
      events, plan, @stop_at = %w[BISECT_EVENTS BISECT_TESTS BISECT_STOP_AT].map { |name| ENV.delete(name) }
      ENV.delete('BISECT_UNLOADED')
      ENV['RUBYOPT'] &&= ENV['RUBYOPT'].gsub(/ ?-rbisector_order/, '')
      @events = events && File.open(events, 'ab').tap { |file| file.sync = true }
      @plan = plan && File.binread(plan).force_encoding('UTF-8').split("\n")
      @pid = Process.pid
      emit('runner', runner)
    end

    def self.escape(text)
      text.to_s.dup.force_encoding('UTF-8').scrub.gsub(/[\0\t\n\r]/) { |char| char.dump[1..-2] }
    end

    def emit(*fields)
      return unless @events && Process.pid == @pid

      @events.write("#{fields.map { |field| Session.escape(field) }.join("\t")}\n")
    end

    def loaded(files)
      files.uniq.each { |file| emit('loaded', BisectorOrder.relative(file)) }
    end

    def start(id, selector, file, title = '')
      emit('file', BisectorOrder.relative(file))
      @started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      emit('start', id, selector, title)
    end

    def finish(id, result)
      emit(result, id, Process.clock_gettime(Process::CLOCK_MONOTONIC) - @started)
      @stopped = true if result == @stop_at && Session.escape(id) == plan.last
    end

    def stopped?
      @stopped
    end

    # The planned tests, in stretches that each hold the victim at most once, as their last.
    def stretches(tests_by_id)
      victim = tests_by_id[plan.last]
      tests = plan.map { |id| tests_by_id[id] }.compact
      return [tests] if plan.count(plan.last) == 1

      tests.slice_when { |left, right| left.equal?(victim) || right.equal?(victim) }.to_a
    end
  end

  class << self
    attr_accessor :session
  end

  # Stands in for minitest's thread pool, so that parallel classes have an order too.
  module InlineExecutor
    def self.<<(job)
      klass, name, reporter = job
      reporter.prerecord(klass, name)
      is_version5 = ::Minitest.respond_to?(:run_one_method)
      reporter.record(is_version5 ? ::Minitest.run_one_method(klass, name) : klass.new(name).run)
    end
  end

  # Extends minitest's reporter, which hears of each test before and after it runs.
  module ReporterHooks
    attr_writer :bisector_ids

    def self.file_of(klass, name)
      klass.instance_method(name).source_location.first
    end

    def prerecord(klass, name)
      @bisector_id = @bisector_ids[[klass, name]]
      selector = Regexp.escape("#{klass}##{name}")
      BisectorOrder.session.start(@bisector_id, selector, ReporterHooks.file_of(klass, name)) if @bisector_id
      super
    end

    def record(result)
      passed = result.passed? ? 'pass' : 'fail'
      BisectorOrder.session.finish(@bisector_id, result.skipped? ? 'skip' : passed) if @bisector_id
      @bisector_id = nil
      super
    end
  end

  # Prepended to Minitest's singleton class. Version 5 calls the first method, and 6 the second.
  module MinitestHooks
    def __run(reporter, options)
      bisector_run(reporter, options) { super }
    end

    def run_all_suites(reporter, options)
      bisector_run(reporter, options) { super }
    end

    private

    def bisector_run(reporter, options)
      return yield if BisectorOrder.session

      session = bisector_begin(reporter, options[:seed])
      executor = parallel_executor
      self.parallel_executor = InlineExecutor
      session.plan ? bisector_follow(session, reporter, options) : yield
    ensure
      self.parallel_executor = executor if executor
    end

    def bisector_begin(reporter, seed)
      session = BisectorOrder.session = Session.new('minitest')
      session.emit('seed', seed)
      reporter.extend(ReporterHooks).bisector_ids = @bisector_ids = bisector_ids(seed)
      session.loaded(@bisector_ids.keys.map { |test| ReporterHooks.file_of(*test) })
      session
    end

    # Two `describe` blocks may share a name. Listing draws random numbers, so the seed is reset.
    def bisector_ids(seed)
      seen = Hash.new(0)
      ids = ::Minitest::Runnable.runnables.flat_map do |klass|
        klass.runnable_methods.map do |name|
          id = Session.escape("#{klass}##{name}")
          [[klass, name], (seen[id] += 1) == 1 ? id : "#{id} (#{seen[id]})"]
        end
      end
      srand(seed)
      ids.to_h
    end

    # Goes through each class's own `run`, which plugins wrap for class-wide set-up.
    def bisector_follow(session, reporter, options)
      session.stretches(@bisector_ids.invert).each do |stretch|
        break if session.stopped?

        stretch.chunk(&:first).each do |klass, tests|
          klass.define_singleton_method(:runnable_methods) { tests.map(&:last) }
          klass.send(klass.respond_to?(:run_suite) ? :run_suite : :run, reporter,
                     options.merge(filter: nil, include: nil, exclude: nil))
        end
      end
    end
  end

  # One stretch of the plan. To RSpec's runner it is a top-level group, and to the real groups it
  # is the filter and the ordering.
  class Stretch
    class << self
      attr_accessor :current
    end

    attr_reader :filtered_examples

    def initialize(examples)
      @filtered_examples = examples
      @ranks = {}.compare_by_identity
      @below = Hash.new { |hash, group| hash[group] = [] }
      examples.each_with_index do |example, rank|
        [example, *example.example_group.parent_groups].each { |item| @ranks[item] ||= rank }
        example.example_group.parent_groups.each { |group| @below[group] << example }
      end
    end

    def descendants
      [self]
    end

    def below(group)
      @below[group]
    end

    def order(items)
      items.select { |item| @ranks.key?(item) }.sort_by { |item| @ranks[item] }
    end

    def run(reporter)
      return true if BisectorOrder.session.stopped?

      Stretch.current = self
      filtered_examples.each { |example| example.instance_variable_set(:@exception, nil) }
      filtered_examples.map { |example| example.example_group.parent_groups.last }
                       .uniq.map { |group| group.run(reporter) }.all?
    end
  end

  # Prepended to the singleton class of RSpec's ExampleGroup.
  module GroupHooks
    def ordering_strategy
      Stretch.current || super
    end

    def filtered_examples
      Stretch.current ? Stretch.current.order(super) : super
    end

    def descendant_filtered_examples
      Stretch.current ? Stretch.current.below(self) : super
    end
  end

  # Prepended to RSpec's Configuration.
  module ConfigurationHooks
    def files_to_run
      super.reject { |file| UNLOADED.include?(BisectorOrder.relative(file)) }
    end
  end

  # Prepended to RSpec's Runner.
  module RSpecHooks
    def run_specs(groups)
      return super if BisectorOrder.session

      session = bisector_begin
      @configuration.reporter.register_listener(Listener, :example_started, :example_finished)
      super(session.plan ? bisector_stretches(session, groups) : groups)
    end

    private

    def bisector_begin
      session = BisectorOrder.session = Session.new('rspec')
      session.emit('seed', @configuration.seed) if @configuration.seed_used?
      Array(@options.options[:files_or_directories_to_run]).each { |path| session.emit('operand', path) }
      session.loaded(@configuration.files_to_run)
      session
    end

    def bisector_stretches(session, groups)
      @configuration.force(fail_fast: false)
      examples = groups.flat_map(&:descendants).flat_map(&:filtered_examples)
      ::RSpec::Core::ExampleGroup.singleton_class.prepend(GroupHooks)
      by_id = examples.to_h { |example| [Session.escape(example.id), example] }
      session.stretches(by_id).map { |stretch| Stretch.new(stretch) }
    end
  end

  # Hears from RSpec's reporter.
  module Listener
    RESULTS = { passed: 'pass', failed: 'fail' }.freeze

    def self.example_started(event)
      example = event.example
      BisectorOrder.session.start(example.id, example.id, example.metadata[:rerun_file_path], example.full_description)
    end

    def self.example_finished(event)
      result = RESULTS.fetch(event.example.execution_result.status, 'skip')
      BisectorOrder.session.finish(event.example.id, result)
    end
  end

  MODULE_NAME = Module.instance_method(:name)

  TracePoint.new(:class) do |point|
    case MODULE_NAME.bind(point.self).call
    when 'Minitest' then point.self.singleton_class.prepend(MinitestHooks)
    when 'RSpec::Core::Configuration' then point.self.prepend(ConfigurationHooks)
    when 'RSpec::Core::Runner' then point.self.prepend(RSpecHooks)
    end
  end.enable
end
