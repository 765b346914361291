# A small machine that runs a threaded program at random, records itself, and notes the truth.
#
#	my $simulator = Ptprv::Simulator->new(seed => 7)->run(5000)->finish;
#	$simulator->data->save('perf.data');
#
# At each step one CPU does one thing. A thing to do is [method, values...].
package Ptprv::Simulator;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Carp qw(croak);
use List::Util qw(any first);

use Ptprv::PT qw(setup ns_of);
use Ptprv::PerfData;
use Ptprv::Recorder;
use Ptprv::Tracer;

my %DEFAULTS = (
	seed => 1,
	cpus => 4,
	threads => 5,
	pace => 4000,		# TSC ticks between two steps, on average
	round => 300,		# steps between two drains of the buffers, or 0
	pt => {},		# options of Ptprv::PT's setup(), or undef for a CPU without PT
	power => 1,		# whether PT has power events
	overflows => 0,
	tracepoints => 1,
	switch_records => 1,
	ptwrites => 4,		# their weight among the things that the program does
	functions => { unknown => 0x5555_0000_1100 },
	variables => {},
	binary => ['/opt/generated/solver', start => 0x5555_0000_1000, size => 0x1000],
	file => {},		# options of Ptprv::PerfData
);

my ($IDLE, $RUNNING, $NOT_ALIVE, $RUNNABLE, $BLOCKED, $DISK, $UNKNOWN) = (0, 1, 2, 7, 9, 12, 14);
my %STATE_AFTER = (0 => $RUNNABLE, 0x100 => $RUNNABLE, 1 => $BLOCKED, 2 => $DISK,
	0x80 => $BLOCKED, 0x10 => $NOT_ALIVE);
my %CALLS = (read => 0, write => 1, sched_yield => 24, getpid => 39, clone => 56, execve => 59,
	exit => 60, futex => 202);
my @CSTATES = ([C1 => 0x00], [C1E => 0x01], [C3 => 0x10], [C6 => 0x20]);
my %CSTATE_NAME = map { reverse @$_ } @CSTATES;
my %REASONS = (1 => 'Interrupt', 2 => 'Timer deadline', 4 => 'Store to monitored address',
	8 => 'Hardware');
my %SOFTIRQS = (1 => 'TIMER', 4 => 'BLOCK', 7 => 'SCHED');
my @RATIOS = (8, 16, 24, 31, 37);
my ($PROGRAM, $PID) = ('solver', 1000);
my $MWAIT_IP = 0xffff_ffff_81c0_1234;

sub new ($class, %options) {
	exists $DEFAULTS{$_} or croak "unknown option $_" for keys %options;
	my $self = bless { %DEFAULTS, %options, queue => [], steps => 0 }, $class;
	my $setup = $self->{setup} = setup(%{ $self->{pt} // {} });
	$self->{power} &&= $self->{pt};
	$self->{now} = $setup->{start};
	$self->{data} = Ptprv::PerfData->new(cpus => $self->{cpus}, pt => $self->{pt} && $setup,
		cmdline => [qw(perf record -a --), $PROGRAM], %{ $self->{file} });
	$self->{data}->side(program => $PID, -1);
	$self->{data}->side(cpuidle => $_, $CSTATES[$_][0], sprintf 'MWAIT 0x%02x', $CSTATES[$_][1])
		for keys @CSTATES;
	$self->{cores} = [map { $self->new_core($_) } 0 .. $self->{cpus} - 1];
	$self->{recorder} = Ptprv::Recorder->new($self->{data}, $setup,
		map { $_->{tracer} // () } @{ $self->{cores} });
	return $self->boot;
}

sub data ($self) { return $self->{data} }

# For Ptprv::Truth: start, events, and changes, points and arrows.
sub truth ($self) { return $self->{truth} }

sub new_core ($self, $number) {
	return { number => $number, row => "cpu $number", irqs => [], todo => [], ratio => 24,
		tracer => $self->{pt} && Ptprv::Tracer->new($self->{setup}, 24) };
}

sub new_thread ($self, $pid, $tid, $comm, $state) {
	my $thread = { pid => $pid, tid => $tid, comm => $comm, row => "thread $tid", todo => [] };
	push @{ $self->{all} }, $thread;
	$self->set($thread, state => $state, 0);
	return $thread;
}

sub boot ($self) {
	my $shell = $self->new_thread(900, 900, 'sh', $UNKNOWN);
	my $worker = $self->new_thread(30, 30, 'kworker/u8:1', $UNKNOWN);
	$self->{data}->comm([0, 0, $_->{pid}], $_->{comm}) for $shell, $worker;
	$_->{waiting} = 1 for $shell, $worker;
	$shell->{todo} = [$self->in_call(clone => [spawn => $PID], [release => $PID])];
	$self->step($_, ['power_on']) for @{ $self->{cores} };
	$self->{truth}{start} = $self->{ns};
	push @{ $self->{cores}[0]{todo} }, $self->in_vector(local_timer => [wake => $shell]);
	return $self;
}

# Perl's own rand() is not the same everywhere.
sub below ($self, $limit) {
	$self->{seed} = ($self->{seed} * 1_664_525 + 1_013_904_223) & 0xffff_ffff;
	return $self->{seed} * $limit >> 32;
}

sub pick ($self, @choices) { return $choices[$self->below(scalar @choices)] }

sub run ($self, $steps) {
	$self->step($self->pick(@{ $self->{cores} })) for 1 .. $steps;
	return $self;
}

# Runs until every thread waits or has exited, and every CPU sleeps.
sub settle ($self) {
	local $self->{settling} = 1;
	$self->run(1) while @{ $self->{queue} } || any { !$_->{dozing} } @{ $self->{cores} };
	return $self;
}

# The program ends, and the rest reaches the file.
sub finish ($self) {
	local $self->{ending} = 1;
	$self->run(1) while !$self->{spawned} || any { $_->{ours} && !$_->{dead} } @{ $self->{all} };
	$self->settle;
	$self->{recorder}->drain($self->{now});
	return $self;
}

# In place of finish(): makes a long recording quickly, from one stretch of steps that starts and
# ends at rest. Gives the number of events; the truth is not kept up.
sub tile ($self, $steps, $events) {
	$self->run(1) while ($self->{spawned} // 0) < $self->{threads};
	$self->settle->{recorder}->drain(my $from = $self->{now});
	$_->{tracer} and $_->{restart} = 1 for @{ $self->{cores} };
	$self->{truth}{events} = [];
	$self->{round} = 0;
	my $each = @{ $self->run($steps)->settle->{truth}{events} };
	my $times = int($events / $each) + 1;
	$self->{recorder}->repeat($times, $from, $self->{now});
	return $each * $times;
}

sub step ($self, $cpu, $action = undef) {
	$self->{now} += ($self->{pace} >> 2) + $self->below($self->{pace} * 3 >> 1);
	# MTC alone tells the time exactly only when it comes.
	($self->{now}) = $cpu->{tracer}->next_mtc($self->{now})
		if $cpu->{tracer} && $self->{setup}{timing} eq 'mtc';
	$self->{ns} = ns_of($self->{setup}, $self->{now});
	my ($method, @values) = @{ $action // shift @{ $cpu->{todo} } // $self->choose($cpu) };
	$self->$method($cpu, @values);
	$self->observe($cpu);
	$self->{recorder}->drain($self->{now}) if $self->{round} && ++$self->{steps} % $self->{round} == 0;
	return;
}

# What to do next

sub choose ($self, $cpu) {
	my $thread = $cpu->{thread};
	return ['recover'] if $cpu->{lost} && (!$thread || !$self->below(4));
	return $self->begin($cpu, $self->interrupt) if !$self->{settling} && !$self->below(16);
	return @{ $self->{queue} } ? [switch => 0] : $self->begin($cpu, $self->nap) if !$thread;
	return $self->begin($thread, @{ $thread->{todo} } ? () : $self->work($cpu, $thread));
}

sub begin ($self, $doer, @actions) {
	push @{ $doer->{todo} }, @actions;
	return shift @{ $doer->{todo} };
}

sub in_call ($self, $name, @actions) { return ([call => $name], @actions, [return_from => $name]) }

sub in_vector ($self, $name, @actions) {
	return ([enter => $name, 'IRQ', "irq_vectors:${name}_entry"], @actions,
		[leave => "irq_vectors:${name}_exit"]);
}

sub interrupt ($self) {
	my $vec = $self->pick(sort keys %SOFTIRQS);
	my @handler = ([enter => 'nvme0q1', 'IRQ', 'irq:irq_handler_entry', irq => 40, name => 'nvme0q1'],
		['wake'], [leave => 'irq:irq_handler_exit', irq => 40, ret => 1]);
	return @handler if !$self->below(4);
	return $self->in_vector($self->pick(qw(local_timer reschedule)), ['wake']) if $self->below(2);
	return ($self->in_vector('local_timer'),
		[enter => "softirq $SOFTIRQS{$vec}", 'Soft IRQ', 'irq:softirq_entry', vec => $vec],
		$self->below(2) ? @handler : ['wake'], [leave => 'irq:softirq_exit', vec => $vec]);
}

sub nap ($self) {
	my $index = $self->below(scalar @CSTATES);
	my $deeper = $index < $#CSTATES && !$self->below(5);
	return ([cpuidle => $index], [halt => $CSTATES[$index][1]],
		$deeper ? [sink => $CSTATES[-1][1]] : (), ['doze'], [cpuidle => undef]);
}

sub work ($self, $cpu, $thread) {
	return ([call => 'exit'], ['die_off'], [switch => 0x10]) if $self->{ending} && $thread->{ours};
	my @wait = $self->in_call(futex => [switch => 1]);
	return @wait if $self->{settling};
	return $self->below(2) ? [switch => $self->pick(1, 0x80)] : ['wake'] if !$thread->{ours};
	my $traced = $cpu->{tracer} && !$cpu->{lost};
	return @{ $self->pick(
		([['ptwrite']]) x $self->{ptwrites},
		\@wait,
		[$self->in_call(read => [switch => 2])],
		([$self->in_call(futex => ['wake'])]) x 2,
		[$self->in_call($self->pick(qw(write getpid)))],
		[$self->in_call(sched_yield => [yield => 0])],
		[[yield => 0x100]],
		$cpu->{lost} ? () : [['shift_gears']],
		$traced && $self->{overflows} ? [['overflow']] : ()) };
}

# The truth

sub set ($self, $row, $view, $value, $ns = $self->{ns}) {
	my $changes = $self->{truth}{changes}{ $row->{row} }{$view} //= [];
	$row->{$view} = $value if $view eq 'state';
	push @$changes, [$ns, $value // ''] if !@$changes || $changes->[-1][1] ne ($value // '');
	return;
}

sub point ($self, $row, %values) {
	push @{ $self->{truth}{points}{ $row->{row} }{$_} }, [$self->{ns}, $values{$_}]
		for grep { defined $values{$_} } keys %values;
	return;
}

sub observe ($self, $cpu) {
	my ($thread, $irq) = ($cpu->{thread}, $cpu->{irqs}[-1]);
	my $owner = $thread && ($thread->{ours} ? $PROGRAM : $thread->{comm});
	my $call = $thread && ($thread->{call} // ($thread->{ours} ? $PROGRAM : 'Other Process'));
	my $blind = $cpu->{lost} && $self->{power} ? 'Unknown' : undef;
	my %views = (
		state => $thread ? $RUNNING : $IDLE,
		6400100 => $thread && ($thread->{ours} ? $PROGRAM : $thread->{comm}) . " $thread->{tid}",
		6400101 => $irq ? $irq->{kind} : $owner,
		6400102 => $call,
		75000010 => $irq && $irq->{name},
		75000020 => $cpu->{lost} ? undef : $cpu->{ratio} * 100,
		75000021 => $blind // $cpu->{requested},
		75000022 => $blind // $cpu->{entered},
		75000026 => $blind // $cpu->{stopped},
		75000040 => $cpu->{lost},
	);
	$self->set($cpu, $_, $views{$_}) for keys %views;
	$self->set($thread, 6400102, $call) if $thread;
	return;
}

sub at ($self, $cpu, $delay = 0) {
	return [$self->{ns} + $delay, $cpu->{number}, map { $_ // 0 } ($cpu->{thread} // {})->@{qw(pid tid)}];
}

sub event ($self, $cpu, $name, $text = undef, %more) {
	my %event = (comm => ($cpu->{thread} // {})->{comm} // 'swapper', name => $name, text => $text);
	@event{qw(ns cpu pid tid)} = @{ $self->at($cpu) };
	push @{ $self->{truth}{events} }, { %event, %more };
	return;
}

sub record ($self, $cpu, $method, @values) {
	return $self->{recorder}->note($method, $self->at($cpu), @values);
}

sub trace ($self, $cpu, $name, %values) {
	return if !$self->{tracepoints};
	my $flags = 0;
	$flags |= $_->{kind} eq 'IRQ' ? 0x08 : 0x10 for @{ $cpu->{irqs} };
	$self->event($cpu, $name);
	return $self->record($cpu, trace => $name, common_flags => $flags, %values);
}

# The kernel's actions

sub call ($self, $cpu, $name) {
	$cpu->{thread}{call} = $name;
	return $self->trace($cpu, 'raw_syscalls:sys_enter', id => $CALLS{$name});
}

sub return_from ($self, $cpu, $name) {
	$cpu->{thread}{call} = undef;
	return $self->trace($cpu, 'raw_syscalls:sys_exit', id => $CALLS{$name});
}

sub enter ($self, $cpu, $name, $kind, @tracepoint) {
	push @{ $cpu->{irqs} }, { name => $name, kind => $kind };
	return $self->trace($cpu, @tracepoint);
}

sub leave ($self, $cpu, @tracepoint) {
	$self->trace($cpu, @tracepoint);
	return pop @{ $cpu->{irqs} };
}

sub wake ($self, $cpu, $thread = undef, $event = 'sched_waking') {
	$thread //= $self->pick(grep { $_->{waiting} } @{ $self->{all} });
	return if !$thread || !delete $thread->{waiting};
	$self->trace($cpu, "sched:$event", $thread->%{'comm'}, pid => $thread->{tid});
	$self->set($thread, state => $RUNNABLE);
	$thread->{woken} = { ns => $self->{ns}, 2 => $cpu, 1 => !@{ $cpu->{irqs} } && $cpu->{thread} };
	return push @{ $self->{queue} }, $thread;
}

sub yield ($self, $cpu, $bits) { return @{ $self->{queue} } && $self->switch($cpu, $bits) }

sub switch ($self, $cpu, $bits) {
	my ($prev, $next) = ($cpu->{thread}, shift @{ $self->{queue} });
	my ($out, $in) = map { $_ // { pid => 0, tid => 0, comm => "swapper/$cpu->{number}" } } $prev, $next;
	$self->trace($cpu, 'sched:sched_switch', prev_pid => $out->{tid}, prev_comm => $out->{comm},
		prev_state => $bits, next_pid => $in->{tid}, next_comm => $in->{comm});
	my @records = ([$self->at($cpu, 20), $bits & 0xff ? 'out' : 'preempted', $in->@{qw(pid tid)}]);
	$self->depart($prev, $STATE_AFTER{$bits}) if $prev;
	$cpu->{thread} = $next;
	$self->arrive($cpu, $next) if $next;
	push @records, [$self->at($cpu, 40), 'in', $out->@{qw(pid tid)}];
	$self->{recorder}->note(switches => @$_) for $self->{switch_records} ? @records : ();
	return;
}

sub depart ($self, $thread, $state) {
	$self->set($thread, state => $state);
	$self->set($thread, 75000011, undef);
	return push @{ $self->{queue} }, $thread if $state == $RUNNABLE;
	return $thread->{waiting} = 1 if $state != $NOT_ALIVE;
	$self->set($thread, 6400102, undef);
	return $thread->{dead} = 1;
}

sub arrive ($self, $cpu, $thread) {
	my $woken = delete $thread->{woken} // {};
	my %to = (1 => $thread, 2 => $cpu);
	$self->set($thread, state => $RUNNING);
	$self->set($thread, 75000011, "CPU $cpu->{number}");
	push @{ $self->{truth}{arrows}{$_} }, [$woken->{ns}, $self->{ns}, $woken->{$_}{row}, $to{$_}{row}]
		for grep { $woken->{$_} } 1, 2;
	return;
}

sub spawn ($self, $cpu, $tid) {
	my $parent = $cpu->{thread};
	my $child = $self->new_thread($PID, $tid, $parent->{comm}, $NOT_ALIVE);
	$child->{ours} = ++$self->{spawned};
	$child->{todo} = [[return_from => 'clone']];
	push @{ $child->{todo} }, $self->in_call(execve => ['load']),
		map { $self->in_call(clone => [spawn => $_], [release => $_]) }
		$PID + 1 .. $PID + $self->{threads} - 1 if $tid == $PID;
	$self->record($cpu, forks => $PID, $tid);
	$self->trace($cpu, 'sched:sched_process_fork', parent_pid => $parent->{tid}, child_pid => $tid,
		map { $_ => $parent->{comm} } qw(parent_comm child_comm));
	return $self->set($child, state => $RUNNABLE);
}

sub release ($self, $cpu, $tid) {
	my $child = first { $_->{tid} == $tid } @{ $self->{all} };
	$child->{waiting} = 1;
	return $self->wake($cpu, $child, 'sched_wakeup_new');
}

sub load ($self, $cpu) {
	$cpu->{thread}{comm} = $PROGRAM;
	$self->record($cpu, comm => $PROGRAM, 1);
	$self->record($cpu, mmap => @{ $self->{binary} });
	return $self->trace($cpu, 'sched:sched_process_exec', pid => $PID, old_pid => $PID,
		filename => $self->{binary}[0]);
}

sub die_off ($self, $cpu) {
	$self->trace($cpu, 'sched:sched_process_exit', $cpu->{thread}->%{'comm'},
		pid => $cpu->{thread}{tid});
	return $self->record($cpu, 'exits');
}

sub cpuidle ($self, $cpu, $index) {
	$cpu->{requested} = defined $index ? $CSTATES[$index][0] : undef if !$self->{power};
	return $self->trace($cpu, 'power:cpu_idle', state => $index // 0xffff_ffff,
		cpu_id => $cpu->{number});
}

# The hardware's actions

sub power_on ($self, $cpu) {
	$self->cpuidle($cpu, undef);
	return $self->set_ratio($cpu, $cpu->{ratio}) if !$cpu->{tracer};
	$self->{recorder}->note(itrace_start => $self->at($cpu, -100));
	$cpu->{tracer}->start($self->{now});
	return $self->tell_ratio($cpu);
}

sub tell_ratio ($self, $cpu) {
	my $ratio = $cpu->{ratio};
	return $self->event($cpu, cbr => sprintf '%d freq: %d MHz (%d%%)', $ratio, $ratio * 100,
		$ratio * 100 / $self->{setup}{base_ratio} + 0.5);
}

# The core's clock starts again, perhaps at another rate.
sub set_ratio ($self, $cpu, $ratio) {
	my $before = $cpu->{ratio};
	$cpu->@{qw(ratio stopped)} = ($ratio, undef);
	return $self->trace($cpu, 'power:cpu_frequency', state => $ratio * 100_000,
		cpu_id => $cpu->{number}) if !$cpu->{tracer};
	$cpu->{tracer}->start($self->{now}) if delete $cpu->{restart};
	$cpu->{tracer}->wake($self->{now}, $ratio);
	return $ratio == $before || $self->tell_ratio($cpu);
}

sub stop ($self, $cpu, $fup) {
	$cpu->{tracer}->put([exstop => $fup]);
	$cpu->{tracer}->fup($MWAIT_IP) if $fup;
	$cpu->{stopped} = 'Stopped';
	return $self->event($cpu, exstop => "IP: $fup");
}

sub shift_gears ($self, $cpu) {
	$cpu->{tracer}->run($self->{now}) if $cpu->{tracer};
	$self->stop($cpu, 0) if $self->{power};
	return unshift @{ $cpu->{todo} }, [set_ratio => $self->pick(grep { $_ != $cpu->{ratio} } @RATIOS)];
}

sub halt ($self, $cpu, $hint) {
	$cpu->{tracer}->run($self->{now}) if $cpu->{tracer};
	return if !$self->{power};
	$cpu->{tracer}->put([mwait => $hint, 1]);
	$cpu->{requested} = $CSTATE_NAME{$hint};
	$self->event($cpu, mwait => sprintf 'hints: %#x extensions: 0x1', $hint);
	$self->fall($cpu, $hint, 0);
	return $self->stop($cpu, 1);
}

sub fall ($self, $cpu, $hint, $by_hardware) {
	$cpu->{tracer}->put([pwre => $hint, $by_hardware]);
	$cpu->{entered} = $CSTATE_NAME{$hint} . ($by_hardware ? ' (by hardware)' : '');
	$cpu->{depth} = $hint >> 4;
	return $self->event($cpu, pwre => sprintf 'hw: %d cstate: %d sub-cstate: %d', $by_hardware,
		$hint >> 4, $hint & 15);
}

sub sink ($self, $cpu, $hint) {
	return if !$self->{power};
	$cpu->{tracer}->put_tsc($self->{now});
	return $self->fall($cpu, $hint, 1);
}

sub doze ($self, $cpu) {
	$cpu->{dozing} = !@{ $self->{queue} } && ($self->{settling} || $self->below(6));
	return unshift @{ $cpu->{todo} }, ['doze'] if $cpu->{dozing};
	push @{ $cpu->{todo} }, $self->interrupt if !@{ $self->{queue} };
	$self->set_ratio($cpu, $self->below(4) ? $cpu->{ratio} : $self->pick(@RATIOS)) if $cpu->{tracer};
	return if !$self->{power};

	# The core stays awake, which is 15, while its other thread runs.
	my @depths = $self->below(5) ? ($cpu->{depth}, $self->below($cpu->{depth} + 1)) : (15, 15);
	my @names = map { $_ == 15 ? 'C0' : $CSTATE_NAME{ $_ << 4 } } @depths;
	my $why = $self->pick(sort keys %REASONS);
	$cpu->{tracer}->put([pwrx => @depths, $why]);
	$cpu->@{qw(requested entered)} = ();
	$self->point($cpu, 75000023 => $names[0], 75000024 => $names[1], 75000025 => $REASONS{$why});
	return $self->event($cpu,
		pwrx => sprintf 'deepest cstate: %d last cstate: %d wake reason: %#x', @depths, $why);
}

sub ptwrite ($self, $cpu) {
	return if !$cpu->{tracer} || $cpu->{lost};
	my $function = $self->pick(sort keys %{ $self->{functions} });
	my $variable = $self->pick(undef, sort keys %{ $self->{variables} });
	my $payload = $variable ? $self->{variables}{$variable} + $self->below(8)
		: $self->below(2) * $self->below(0xffff_ffff) << 32 | $self->below(0xffff_ffff);
	$cpu->{tracer}->ptwrite($self->{now}, $payload, $self->{functions}{$function});
	$self->point($_, 75000030 => $payload & 0xffff_ffff, 75000031 => $payload >> 32,
		75000032 => $function, 75000033 => $variable) for $cpu, $cpu->{thread};
	return $self->event($cpu, ptwrite => sprintf 'IP: 1 payload: %#x', $payload);
}

sub overflow ($self, $cpu) {
	$cpu->{tracer}->run($self->{now})->put(['ovf']);
	return $self->event($cpu, lost => $cpu->{lost} = 'PT overflow');
}

sub recover ($self, $cpu) {
	$cpu->{lost} = undef;
	return $cpu->{tracer}->start($self->{now});
}

1;
