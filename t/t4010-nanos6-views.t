# Generated Nanos6 traces: each runtime view has the values that the script dictates, on the rows of
# CPUs and of threads, in every version's names and folders.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Nanos6;
use Ptprv::Test;

my ($FLUSH, $RUNTIME, $BUSY, $CODE, $LABEL, $SOURCE, $WORKER, $ID, $SUBSYSTEM) = (6400009 .. 6400017);
my ($CREATED, $BLOCKED, $RUNNING, $ALIVE, $AWAKE, $ASLEEP) = (6400019 .. 6400024);
my ($TID, $PREEMPTIONS, $SYSCALLS) = (6400100 .. 6400102);
my $HANDOVER = 3;
my $START = 5_000_000_000;
my $trace;

sub nanos6 (%options) { return Ptprv::Nanos6->new(start => $START, %options) }

sub load (@args) {
	$trace = convert(@args);
	return is $trace->{err} =~ s/^(?!.*warning).*\n//mgr, '', 'without a warning';
}

# The row is "cpu N" or "thread N", and each burst "BEGIN-END LABEL".
sub shows ($row, $type, @bursts) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($kind, $number) = split ' ', $row;
	my @got = map { sprintf '%d-%d %s', $_->[0] - $START, $_->[1] - $START, $_->[2] }
		grep { $_->[1] > $_->[0] } $trace->bursts($trace->$kind($number), $type);
	return is join(', ', @got), join(', ', @bursts), "$trace->{types}{$type}{title} on $row";
}

sub changes ($row, $type) {
	return join ', ', map { $_->[0] - $START . " $_->[1]" } $trace->changes($row, $type);
}

# A task creates another and waits for it. Its worker sleeps meanwhile, and wakes on the other CPU.
sub migration (%options) {
	my $run = nanos6(%options);
	$run->outside(5, 100, "external_thread_$_", 100) for qw(create resume);
	$run->outside(6, 100, task_label => 'main', 'a.c:1', 4);
	$run->outside(7, 100, 'oc:task_create_enter', 4, 1)->outside(8, 100, 'oc:task_submit_exit');
	$run->outside(9, 100, external_thread_suspend => 100);
	$run->outside(11, 101, "external_thread_$_", 101) for qw(create resume);
	$run->outside(99, 101, external_thread_shutdown => 101);

	$run->worker(10, 0, 102)->on(20, 0, task_start => 1)->on(25, 0, task_label => 'leaf', 'a.c:9', 5);
	$run->create(30, 0, [5, 2], 'tc')->on(40, 0, 'tc:taskwait_enter')->on(41, 0, 'task_block');
	$run->on(42, 0, thread_suspend => 102)->worker(45, 0, 104)->on(50, 0, task_start => 2);
	$run->on(60, 0, 'task_end')->on(90, 0, thread_shutdown => 104);

	$run->worker(12, 1, 103)->on(15, 1, 'worker_enter_busy_wait')->on(62, 1, thread_suspend => 103);
	$run->on(65, 1, thread_resume => 102)->on(66, 1, 'task_unblock')->on(67, 1, 'tc:taskwait_exit');
	$run->on(70, 1, 'task_end')->on(75, 1, thread_shutdown => 102)->on(80, 1, thread_resume => 103);
	return $run->on(85, 1, 'worker_exit_busy_wait')->on(95, 1, thread_shutdown => 103);
}

subtest 'a worker that moves' => sub {
	load(migration()->save('trace'));
	shows 'cpu 0', $RUNTIME, '10-42 Runtime', '45-90 Runtime';
	shows 'thread 102', $RUNTIME, '10-42 Runtime', '65-75 Runtime';
	shows 'thread 100', $RUNTIME, '5-9 Runtime';
	shows 'thread 101', $RUNTIME, '11-99 Runtime';
	shows $_, $BUSY, '15-62 Busy Waiting', '80-85 Busy Waiting' for 'cpu 1', 'thread 103';
	shows 'cpu 0', $CODE, '20-30 Task', '33-40 Task', '50-60 Task';
	shows 'thread 102', $CODE, '20-30 Task', '33-40 Task', '67-70 Task';
	for ([$LABEL, qw(main leaf)], [$SOURCE, qw(a.c:1 a.c:9)], [$ID, 1, 2]) {
		my ($type, $parent, $child) = @$_;
		shows 'cpu 0', $type, "20-41 $parent", "50-60 $child";
		shows 'cpu 1', $type, "66-70 $parent";
		shows 'thread 102', $type, "20-41 $parent", "66-70 $parent";
	}
	shows 'cpu 1', $WORKER, '12-62 thread 103', '65-75 thread 102', '80-95 thread 103';
	shows 'thread 104', $WORKER, '45-90 thread 104';
	shows 'thread 102', $SUBSYSTEM, '10-20 Runtime', '20-30 Task', '30-31 Task: Create',
		'31-32 Task: Arguments Init', '32-33 Task: Submit', '33-40 Task', '40-42 Task: TaskWait',
		'65-67 Task: TaskWait', '67-70 Task', '70-75 Runtime';
	shows 'cpu 1', $SUBSYSTEM, '12-15 Runtime', '15-62 Busy Wait', '65-67 Task: TaskWait',
		'67-70 Task', '70-75 Runtime', '80-85 Busy Wait', '85-95 Runtime';

	my $first = ($trace->rows(2))[0];
	like changes($first, $CREATED), qr/^7 1, 30 2(?:, \d+ 0)?\z/, 'created tasks';
	is changes($first, $BLOCKED), '41 1, 66 0', 'blocked tasks';
	is changes($first, $RUNNING), '20 1, 41 0, 50 1, 60 0, 66 1, 70 0', 'running tasks';
	is changes($first, $ALIVE), '10 1, 12 2, 45 3, 75 2, 90 1, 95 0', 'live workers';
	is changes($first, $AWAKE), '10 1, 12 2, 42 1, 45 2, 62 1, 65 2, 75 1, 80 2, 90 1, 95 0',
		'running workers';
	is changes($first, $ASLEEP), '42 1, 62 2, 65 1, 80 0', 'blocked workers';
};

subtest 'every layout, by any folder on the way to it' => sub {
	my $records = sub (@args) { report(@args, qw(-o out.prv)); slurp('out.prv') =~ s/.*\n//r };
	my $want = $records->(migration()->save('trace'));
	for my $version (qw(2.4.1 2.5 2.6)) {
		my $run = migration(version => $version);
		my @parts = split m{/}, $run->folder($run->save('trace'));
		for my $path (map { join '/', @parts[0 .. $_] } keys @parts) {
			unlink 'out.prv';
			ok $records->($_) eq $want, "$version: $_" for $path, "$path/";
		}
	}
};

subtest 'subsystems' => sub {
	my @pairs = (
		[dependency_register => 'Dependency: Register'],
		[dependency_unregister => 'Dependency: Unregister'],
		[scheduler_add_task => 'Scheduler: Add Ready Task'],
		[scheduler_get_task => 'Scheduler: Get Ready Task'],
		['tc:waitfor' => 'Task: WaitFor'],
		['tc:mutex_lock' => 'Task: User Mutex: Lock'],
		['tc:mutex_unlock' => 'Task: User Mutex: Unlock'],
		['tc:blocking_api_block' => 'Task: Blocking API: Block'],
		(map { ["$_:blocking_api_unblock" => 'Task: Blocking API: Unblock'] } qw(tc oc)),
		(map { ["$_:spawn_function" => 'SpawnFunction: Spawn'] } qw(tc oc)));
	my $run = nanos6()->worker(1, 0, 102)->create(2, 0, [4, 1])->worker(10, 1, 103);
	my ($ns, $since, @stack, @code) = (10, 10);
	$run->on($ns, 1, task_start => 1);
	for (@pairs) {
		my ($name, $label, $enter, $exit) = (@$_, $ns + 5, $ns + 10);
		$run->on($enter, 1, "${name}_enter")->on($exit, 1, "${name}_exit");
		push @stack, "$ns-$enter Task", "$enter-$exit $label";
		$ns = $exit;
		next if $name !~ /^tc:/;
		push @code, "$since-$enter Task";
		$since = $exit;
	}
	$run->on(200, 1, 'task_end')->on(200, 1, thread_shutdown => 103);
	$run->on(10, 0, debug_register => 'one', 1)->on(10, 0, debug_register => 'two', 2);
	$run->on(20, 0, debug_enter => 1)->on(30, 0, debug_transition => 2)->on(40, 0, 'debug_exit');
	load($run->on(50, 0, thread_shutdown => 102)->save('trace'));
	shows $_, $SUBSYSTEM, @stack, "$ns-200 Task" for 'cpu 1', 'thread 103';
	shows 'cpu 1', $CODE, @code, "$since-200 Task";
	like changes($trace->cpu(0), $SUBSYSTEM), qr/20 Debug: one, 30 Debug: two, 40 Runtime/, 'debug';
};

subtest 'the past, and arrows' => sub {
	my $run = nanos6()->worker(1, 0, 102)->worker(1, 1, 103);
	$run->on(20, 0, scheduler_lock_server => 10)->on(25, 0, scheduler_lock_assign => 7);
	$run->on(30, 1, scheduler_lock_client => 15, 7)->on(40, 1, scheduler_lock_client => 35, 0);
	$run->on(45, 0, scheduler_lock_assign => 7)->on(46, 0, 'scheduler_lock_server_exit');
	$run->on(50, 1, scheduler_lock_client => 42, 7)->on(80, 0, ctf_flush => 60, 70);
	load($run->on(90, 0, thread_shutdown => 102)->on(90, 1, thread_shutdown => 103)->save('trace'));
	my $wait = 'Scheduler: Lock: Enter';
	shows $_, $SUBSYSTEM, '1-10 Runtime', "10-20 $wait", '20-46 Scheduler: Lock: Serving tasks',
		'46-90 Runtime' for 'cpu 0', 'thread 102';
	shows 'cpu 1', $SUBSYSTEM, '1-15 Runtime', "15-30 $wait", '30-35 Runtime', "35-40 $wait",
		'40-42 Runtime', "42-50 $wait", '50-90 Runtime';
	shows $_, $FLUSH, '60-70 flush' for 'cpu 0', 'thread 102';
	same_list [map { [@$_{qw(from to)}, $_->{sent} - $START, $_->{received} - $START] }
		$trace->arrows($HANDOVER)],
		[map { [$trace->cpu(0), $trace->cpu(1), @$_] } [25, 30], [45, 50]], 'a task handed over twice';
};

subtest 'an inline task, and a loop on two CPUs' => sub {
	my $run = nanos6()->worker(1, 0, 102)->worker(1, 1, 103);
	$run->on(1, 0, task_label => @$_) for ['outer', '', 4], ['inner', '', 5], ['loop', '', 6];
	$run->create(10 * $_, 0, [3 + $_, $_]) for 1 .. 3;
	$run->on(40, 0, task_start => 1)->on(42, 0, 'task_block')->on(44, 0, task_start => 2);
	$run->on(46, 0, 'task_end')->on(48, 0, 'task_unblock')->on(50, 0, 'task_end');
	for my $cpu (0, 1) {
		$run->on(55, $cpu, taskfor_init_enter => 6, 4 + $cpu)->on(56, $cpu, 'taskfor_init_exit');
		$run->on(60 + $cpu, $cpu, task_start => 3)->on(70, $cpu, 'task_end');
		$run->on(80, $cpu, thread_shutdown => 102 + $cpu);
	}
	load($run->save('trace'));
	shows 'cpu 0', $LABEL, '40-42 outer', '44-46 inner', '48-50 outer', '60-70 loop';
	shows 'cpu 1', $LABEL, '61-70 loop';
	shows 'cpu 1', $ID, '61-70 3';
	like changes($trace->cpu(1), $SUBSYSTEM), qr/55 Task: Taskfor Collaborator Init, 56 R/, 'its start';
};

subtest 'the names of 2.4' => sub {
	my $run = nanos6(version => '2.4')->worker(1, 0, 102)->on(2, 0, task_label => 'old', 'o.c:1', 4);
	$run->create(5, 0, [4, 1])->on(10, 0, task_execute => 1)->create(15, 0, [4, 2]);
	$run->on(20, 0, task_block => 1)->on(25, 0, thread_suspend => 102)->on(30, 1, thread_resume => 102);
	$run->on(35, 1, task_execute => 1)->on(40, 1, task_end => 1)->on(45, 1, task_execute => 2);
	$run->on(50, 1, thread_suspend => 102)->on(55, 1, thread_resume => 102)->on(60, 1, task_end => 2);
	load($run->on(65, 1, thread_shutdown => 102)->save('trace'));
	shows 'cpu 0', $CODE, '10-20 Task';
	shows 'cpu 1', $ID, '35-40 1', '45-60 2';
	shows 'thread 102', $LABEL, '10-20 old', '35-40 old', '45-50 old', '55-60 old';
	is changes(($trace->rows(2))[0], $BLOCKED), '20 1, 35 0', 'a blocked task goes on';
};

subtest 'hardware counters' => sub {
	my @names = qw(PAPI_L1_DCM PAPI_TOT_CYC PAPI_REF_CYC PQOS_PERF_EVENT_LLC_MISS ODD PAPI_ODDER);
	my @types = (4100000, 4100059, 4100107, 4000003, 3900000, 3900001);
	my @values = map { ($_ << 40) + 1 } keys @names;
	my $run = nanos6(counters => \@names)->worker(1, 0, 102)->create(2, 0, [4, 1]);
	$run->on(10, 0, task_start => @values, 1)->on(20, 0, task_end => @values);
	load($run->on(30, 0, thread_shutdown => (0) x @names, 102)->save('trace'));
	for my $i (keys @names) {
		is $trace->{types}{ $types[$i] }{title}, $names[$i], "type $types[$i]";
		is changes($_, $types[$i]), "10 $values[$i], 20 $values[$i], 30 0", "on $_->{name}"
			for $trace->cpu(0), $trace->thread(102);
	}
};

subtest "the kernel's streams in $_" => sub ($version) {
	my $run = nanos6(version => $version, pid => 70_000)->worker(15, 0, 70_002);
	$run->outside(5, 70_000, external_thread_create => 70_000);
	$run->switches(10, 0, app => 70_002)->switches(5, 1, app => 900)->switches(10, 1, swapper => 0);
	$run->kernel(20, 0, 'sys_enter_read')->switches(30, 0, other => 7)->switches(40, 0, swapper => 0);
	$run->kernel(45, 0, irq_handler_entry => 9)->kernel(50, 0, irq_handler_exit => 9);
	$run->switches(47, 1, other => 7)->switches(48, 1, swapper => 0)->switches(60, 0, app => 70_002);
	$run->kernel(65, 0, 'sys_exit_read')->kernel(70, 0, softirq_entry => 1);
	$run->kernel(75, 0, softirq_exit => 1)->switches(90, 0, swapper => 0);
	load($run->on(80, 0, thread_shutdown => 70_002)->save('trace'));
	shows 'cpu 0', $TID, '10-30 app 70002', '30-40 other 7', '60-90 app 70002';
	shows 'cpu 0', $PREEMPTIONS, '5-10 Unknown', '10-30 app', '30-40 other', '45-50 IRQ',
		'60-70 app', '70-75 Soft IRQ', '75-90 app';
	shows 'cpu 0', $SYSCALLS, '5-10 Unknown', '10-20 app', '20-30 read', '30-40 Other Process',
		'60-65 read', '65-90 app';
	shows 'cpu 1', $SYSCALLS, '5-10 Other Process', '47-48 Other Process';
	unlike changes($trace->cpu(1), $PREEMPTIONS), qr/IRQ/, 'an idle CPU keeps its interrupt';
	shows 'thread 70002', $WORKER, '15-80 thread 70002';
}, $_ for qw(2.5 2.6);

subtest 'CPUs with gaps, and a label with a line break' => sub {
	my $run = nanos6(cpus => [8, 3])->worker(1, 8, 102)->on(1, 8, task_label => "a\nb", 'a.c', 4);
	$run->create(2, 8, [4, 1])->on(10, 8, task_start => 1)->on(20, 8, 'task_end');
	load($run->on(30, 8, thread_shutdown => 102)->save('trace'));
	is_deeply [map { $_->{name} =~ /CPU (\d+)/ } $trace->rows(1)], [3, 8], 'only those have rows';
	shows 'cpu 8', $LABEL, '10-20 a\nb';
	unlike slurp('out.prv'), qr/\A[^:]*\/(?:19)?70 /, 'the date is not that of the clock';
};

done_testing;
