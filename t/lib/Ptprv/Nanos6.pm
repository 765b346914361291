# Writes a trace as the Nanos6 runtime would. Times are ns since the runtime started, and an event's
# values are its counters, if it has any, and then its fields.
#
#	my $run = Ptprv::Nanos6->new(version => '2.5');
#	$run->worker(10, 0, 101)->on(20, 0, task_start => 7);
#	$run->save('trace');
package Ptprv::Nanos6;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use File::Path qw(make_path remove_tree);
use List::Util qw(max pairmap pairvalues);
use POSIX qw(floor);

use Ptprv::Test;

my %DEFAULTS = (
	version => '2.6',	# or 2.4, 2.4.1, 2.5
	binary => 'app',
	pid => 100,
	cpus => [0, 1],
	start => 0,		# the host's clock at time 0
	rank => 0,
	ranks => 0,
	correction => 0,	# added to a time, it gives the time since rank 0 started
	counters => [],
);

my ($KERNEL, $WORKERS, $OTHERS) = (0 .. 2);
my $MAGIC = 0xc1fc1fc1;
my $SECOND = 1_000_000_000;
my %PACKED = (u8 => 'C', u16 => 'v', u32 => 'V', u64 => 'Q<', s32 => 'l<', s64 => 'q<',
	string => 'Z*', comm => 'a16');

sub plain (@names) { return map { $_ => [dummy => 'u8'] } @names }
sub paired (@names) { return plain(map { ("${_}_enter", "${_}_exit") } @names) }

my @CALLS = qw(taskwait waitfor mutex_lock mutex_unlock blocking_api_block blocking_api_unblock
	spawn_function);
my @TASK = (type => 'u16', id => 'u32');
my %COMMON = (
	(map { ("thread_$_" => [tid => 'u16'], "external_thread_$_" => [tid => 'u16']) }
		qw(create resume suspend shutdown)),
	plain(qw(worker_enter_busy_wait worker_exit_busy_wait taskfor_init_exit debug_exit)),
	paired(qw(dependency_register dependency_unregister scheduler_add_task scheduler_get_task)),
	task_label => [label => 'string', source => 'string', type => 'u16'],
	taskfor_init_enter => \@TASK,
	ctf_flush => [start => 'u64', end => 'u64'],
	debug_register => [name => 'string', id => 'u8'],
	debug_enter => [id => 'u8']);
my %OLD = (%COMMON, paired(qw(task_create task_submit)), task_create_enter => \@TASK,
	map { $_ => [id => 'u32'] } qw(task_execute task_block task_end));
my %NEW = (%COMMON,
	plain(qw(task_end task_block task_unblock scheduler_lock_server_exit)),
	paired(map { "tc:$_" } @CALLS, qw(task_create task_submit)),
	paired(map { "oc:$_" } qw(task_create task_submit blocking_api_unblock spawn_function)),
	(map { ("$_:task_create_enter" => \@TASK) } qw(tc oc)),
	(map { $_ => [id => 'u32'] } qw(task_start scheduler_lock_assign)),
	scheduler_lock_server => [ts_acquire => 'u64'],
	scheduler_lock_client => [ts_acquire => 'u64', id => 'u32'],
	debug_transition => [id => 'u8']);
my %TRACEPOINTS = (
	sched_switch => [prev_comm => 'comm', prev_pid => 's32', prev_prio => 's32',
		prev_state => 's64', next_comm => 'comm', next_pid => 's32', next_prio => 's32'],
	irq_handler_entry => [irq => 's32', data_loc_name => 'u32'],
	irq_handler_exit => [irq => 's32', ret => 's32'],
	(map { ("softirq_$_" => [vec => 'u32']) } qw(entry exit)),
	(map { ("sys_${_}_read" => [__syscall_nr => 's32', pad_0 => 'u32']) } qw(enter exit)));
my %COUNTED = map { $_ => 1 } qw(thread_suspend thread_shutdown task_start task_execute task_end
	tc:task_create_enter tc:task_submit_exit), map { ("tc:${_}_enter", "tc:${_}_exit") } @CALLS;

sub new ($class, %options) {
	exists $DEFAULTS{$_} or croak "unknown option $_" for keys %options;
	my $self = bless { %DEFAULTS, %options }, $class;
	$self->{user}{kinds} = $self->kinds($self->{version} eq '2.4' ? \%OLD : \%NEW);
	$self->{kernel}{kinds} = $self->kinds(\%TRACEPOINTS);
	$self->{leader} = 1 + max @{ $self->{cpus} };
	$self->{user}{streams}{$_} = pack 'V V v', $MAGIC, $_ < $self->{leader} ? $WORKERS : $OTHERS, $_
		for @{ $self->{cpus} }, $self->{leader}, $self->{leader} + 1;
	return $self;
}

sub kinds ($self, $fields) {
	my ($id, %kinds) = (0);
	for my $name (sort keys %$fields) {
		$kinds{$name} = { id => ++$id, fields => $fields->{$name},
			counters => $COUNTED{$name} ? scalar @{ $self->{counters} } : 0,
			template => join ' ', @PACKED{ pairvalues @{ $fields->{$name} } } };
	}
	return \%kinds;
}

sub kind ($self, $domain, $name) { return $self->{$domain}{kinds}{$name} // croak "no event $name" }

# An event of the worker on a CPU.
sub on ($self, $ns, $cpu, $name, @values) {
	my $kind = $self->kind(user => $name);
	$self->{user}{streams}{$cpu} .= pack "C Q< Q<$kind->{counters} $kind->{template}",
		$kind->{id}, $ns, @values, (0) x (1 + $kind->{counters});
	return $self;
}

# An event of an external thread. The one after the main thread is taken for the leader.
sub outside ($self, $ns, $tid, $name, @values) {
	my $kind = $self->kind(user => $name);
	$self->{user}{streams}{ $self->{leader} + ($tid != $self->{pid} + 1) } .=
		pack "C Q< v $kind->{template}", $kind->{id}, $ns, $tid, @values, 0;
	return $self;
}

sub kernel ($self, $ns, $cpu, $name, @values) {
	my $kind = $self->kind(kernel => $name);
	$self->{kernel}{streams}{$_} //= pack 'V V v', $MAGIC, $KERNEL, $_ for @{ $self->{cpus} };
	$self->{kernel}{streams}{$cpu} .= pack "v Q< $kind->{template}", $kind->{id}, $ns, @values, 0, 0;
	return $self;
}

# The kernel puts a thread to sleep, and runs this one.
sub switches ($self, $ns, $cpu, $comm, $tid) {
	my @previous = @{ $self->{running}{$cpu} // [swapper => 0] };
	$self->{running}{$cpu} = [$comm, $tid];
	return $self->kernel($ns, $cpu, sched_switch => @previous, 120, $previous[1] ? 1 : 0, $comm, $tid);
}

# A new worker takes a CPU.
sub worker ($self, $ns, $cpu, $tid) {
	return $self->on($ns, $cpu, thread_create => $tid)->on($ns, $cpu, thread_resume => $tid);
}

# The worker on a CPU creates and submits a task, in 4 ns. The caller is tc, oc or, in 2.4, nobody.
sub create ($self, $ns, $cpu, $task, $caller = 'oc') {
	my $prefix = $self->{version} eq '2.4' ? '' : "$caller:";
	$self->on($ns, $cpu, "${prefix}task_create_enter", @$task);
	$self->on(++$ns, $cpu, $prefix . $_) for qw(task_create_exit task_submit_enter task_submit_exit);
	return $self;
}

# The bytes of a CPU's stream so far.
sub stream ($self, $cpu) { return $self->{user}{streams}{$cpu} }

sub is_ranked ($self) { return $self->{version} ge '2.6' }

sub environment ($self, $domain) {
	my @entries = (domain => $domain eq 'user' ? '"ust"' : '"kernel"',
		binary_name => qq("$self->{binary}"), pid => $self->{pid},
		$self->{version} lt '2.5' ? (ncpus => scalar @{ $self->{cpus} })
			: (cpu_list => '"' . join(',', @{ $self->{cpus} }) . '"'));
	push @entries, rank => qq("$self->{rank}"), nranks => qq("$self->{ranks}"),
		start_ts => $self->{start}, time_correction => $self->{correction} if $self->is_ranked;
	return join ' ', pairmap { "$a = $b;" } @entries;
}

sub clock_offset ($self) {
	return "offset = $self->{start};" if !$self->is_ranked;
	my $seconds = floor($self->{correction} / $SECOND);
	return sprintf 'offset_s = %d; offset = %d;', $seconds, $self->{correction} - $seconds * $SECOND;
}

sub stream_text ($id) {
	my $id_type = $id == $KERNEL ? 'u16' : 'u8';
	my $context = $id == $OTHERS ? 'event.context := struct { struct { u16 tid; } unbounded; };' : '';
	return "stream { id = $id; packet.context := struct { u16 cpu_id; };\n"
		. "\tevent.header := struct { $id_type id; stamp timestamp; }; $context };\n";
}

sub event_text ($self, $stream, $name, $kind) {
	my $fields = join ' ', pairmap { $b eq 'comm' ? "letter _$a\[16];" : "$b _$a;" } @{ $kind->{fields} };
	my $counters = join ' ', map { "u64 $_;" } @{ $self->{counters} };
	my $context = $stream == $WORKERS && $kind->{counters}
		? "context := struct { struct { $counters } hwc; };" : '';
	$name = "nanos6:$name" if $stream != $KERNEL;
	return qq(event { name = "$name"; id = $kind->{id}; stream_id = $stream; $context\n)
		. "\tfields := struct { $fields }; };\n";
}

sub integer_text ($name) {
	my ($sign, $bits) = $name =~ /^([us])(\d+)\z/ or return '';
	return "typealias integer { size = $bits; align = 8; signed = ${\ int($sign eq 's') }; } := $name;\n";
}

sub metadata ($self, $domain) {
	my $kinds = $self->{$domain}{kinds};
	my $text = join '', "/* CTF 1.8 */\n", (map { integer_text($_) } sort keys %PACKED), <<~"END";
		typealias integer { size = 8; align = 8; encoding = UTF8; } := letter;
		trace { major = 1; minor = 8; byte_order = le;
			packet.header := struct { u32 magic; u32 stream_id; }; };
		env { ${\ $self->environment($domain) } };
		clock { name = "host"; freq = $SECOND; ${\ $self->clock_offset } };
		typealias integer { size = 64; align = 8; map = clock.host.value; } := stamp;
		END
	for my $stream ($domain eq 'user' ? ($WORKERS, $OTHERS) : $KERNEL) {
		$text .= join '', stream_text($stream),
			map { $self->event_text($stream, $_, $kinds->{$_}) } sort keys %$kinds;
	}
	return $text;
}

# Where save() puts the streams of a domain, user or kernel.
sub folder ($self, $top, $domain = 'user') {
	return "$top/$self->{rank}/ctf/$domain" if $self->is_ranked;
	return "$top/ctf/" . ($domain eq 'user' ? 'ust/uid/1000/64-bit' : $domain);
}

# Rank 0 replaces what is there, and the others add to it.
sub save ($self, $top) {
	remove_tree($top) if !$self->{rank};
	for my $domain (qw(user kernel)) {
		my $folder = $self->folder($top, $domain);
		make_path($folder);
		my $streams = $self->{$domain}{streams} or next;
		spew("$folder/metadata", $self->metadata($domain));
		spew("$folder/channel_$_", $streams->{$_}) for keys %$streams;
	}
	spew("$top/VERSION", "1\n") if $self->is_ranked;
	return $top;
}

1;
