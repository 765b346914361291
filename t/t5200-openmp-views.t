# Real OpenMP programs under --openmp: tasks, their lines, nesting, arrows and waits are drawn as
# the programs made them, whichever compiler built them.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::OpenMP;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_no_openmp();
my $DEPENDENCE = 4;

sub traced (@command) {
	record_openmp(@command);
	my $trace = convert('perf.data');
	unlike($trace->{err}, qr/runtime's events|\bmarks?\b/, 'with events that fit together');
	return $trace;
}

# How many tasks there were of each "label source".
sub census ($trace) {
	my (%seen, %count);
	for my $burst (all_bursts($trace, 'id')) {
		my ($time, undef, $id, $row) = @$burst;
		next if $seen{"$row->{task} $id"}++;
		$count{ join ' ', map { value_at($trace, $row, $_, $time) } qw(label source) }++;
	}
	return \%count;
}

sub named (%counts) {
	return { map { s/(\w+)\z/line_of($1)/er => $counts{$_} } keys %counts };
}

sub last_count ($trace, $view) {
	return ($trace->changes(($trace->rows(2))[0], $TYPE{$view}))[-1][1];
}

sub check_tree ($program) {
	my $trace = traced($program, 'tree');
	is_deeply(census($trace),
		named('branch left' => 31, 'branch right' => 31, 'parallel in tree tree' => 2),
		'every task has its function and line');
	is_deeply([map { last_count($trace, $_) } qw(created running blocked threads)], [62, 0, 0, 0],
		'all were created, and none is left');
	my %states = map { $_->[2] => 1 } all_bursts($trace, 'subsystem');
	ok($states{'Task: TaskWait'} && $states{'Fork and join'}, 'waits and forks are drawn');
	return ok(!grep({ value_at($trace, $_->[3], waiting => $_->[0]) } all_bursts($trace, 'id')),
		'a task within a wait is no waiting');
}

sub check_kinds ($program) {
	my $trace = traced($program, 'kinds');
	my ($main) = $trace->rows(2);
	is_deeply(census($trace), named('parallel in kinds kinds' => 2, 'kinds loop' => 3,
		map { ("kinds $_" => 1) } qw(outer undeferred untied)), 'tasks of every kind');
	my @sources = $trace->bursts($main, $TYPE{source});
	is_deeply([map { $_->[2] } @sources[0 .. 4]],
		['serial code', map { line_of($_) } qw(kinds outer undeferred outer)], 'nest');
	is($sources[4][0], $sources[3][1], 'a parent goes on where its undeferred child ends');
	is(value_at($trace, $main, code => $sources[4][0]), 'Task', 'in its own code');
	return ok(grep({ $_ eq 'Task: TaskGroup' } @{ values_on($trace, $main, $TYPE{subsystem}) }),
		'a taskloop ends in a wait for its group');
}

# Each reader follows the writer before it, and the head, whose second variable nobody writes.
sub check_chain ($program) {
	my $trace = traced($program, 'chain');
	my %wanted = map { line_of($_) => 1 } qw(head reader writer);
	my @tasks = sort { $a->[2] <=> $b->[2] }
		grep { $wanted{ value_at($trace, $_->[3], source => $_->[0]) } } all_bursts($trace, 'id');
	is_deeply([map { value_at($trace, $_->[3], source => $_->[0]) } @tasks],
		[map { line_of($_) } 'head', (qw(reader writer)) x 20], 'tasks made in one loop');
	my @edges = ((map { [$_ - 1, $_] } 1 .. 40), map { [0, 2 * $_ + 1] } 1 .. 19);
	return same_list(
		[sort map { "$_->{from}{name} $_->{sent} $_->{to}{name} $_->{received}" }
			$trace->arrows($DEPENDENCE)],
		[sort map { "$_->[0][3]{name} $_->[0][1] $_->[1][3]{name} $_->[1][0]" }
			map { [@tasks[@$_]] } @edges], 'an arrow for each dependence, from end to start');
}

sub check_waits ($program) {
	my $trace = traced($program, 'waits');
	my ($main, $worker) = $trace->rows(2);
	my %asks;
	$asks{ $_->[3] } = $_->[0] for grep { $_->[2] eq 'getppid' } all_bursts($trace, 'syscall');
	my %parts = map { $_ => [grep { !/^(?:Task|Runtime)\z/ }
		@{ values_on($trace, $_, $TYPE{subsystem}) }] } $main, $worker;
	my $lock = 'Task: User Mutex: Lock';
	is_deeply($parts{$worker},
		['Busy Wait', 'Barrier', $lock, $lock, ('Barrier', 'Busy Wait') x 2], "the worker's waits");
	is(value_at($trace, $worker, subsystem => $asks{$worker}), 'Task', 'a failed test is none');
	is_deeply([map { value_at($trace, $worker, $_, $asks{$main}) } qw(subsystem busy waiting label)],
		['Busy Wait', 'Busy Waiting', 'Waiting', ''], 'between regions it is idle, in no barrier');
	is_deeply([map { value_at($trace, $main, $_, $asks{$main}) } qw(label waiting)],
		['serial code', ''], 'while serial code runs');
	my @waits = grep { $_->[2] =~ /Barrier|Lock|Busy/ } all_bursts($trace, 'subsystem');
	return ok(!grep({ !value_at($trace, $_->[3], waiting => $_->[0]) } @waits), 'all are waiting');
}

sub check_others ($program) {
	is_deeply(census(traced($program, 'nested')),
		named('parallel in nested nest' => 2, 'parallel in nested inner' => 40), 'nested teams');
	is_deeply(census(traced($program, 'forked')),
		named('branch left' => 62, 'branch right' => 62, 'parallel in tree tree' => 4), 'a fork');
	my $trace = traced({ env => { OMP_CANCELLATION => 'true' } }, $program, 'cancelled');
	return is_deeply([map { last_count($trace, $_) } qw(created running blocked)], [20, 0, 0],
		'cancelled tasks');
}

# Without a tail call, each region's caller is on the stack.
for my $compiler ([qw(gcc)], [qw(gcc -O0)], [qw(clang)]) {
	subtest "@$compiler" => sub {
		plan skip_all => "$compiler->[0] cannot build OpenMP here" if !can_build($compiler->[0]);
		my $program = build_with(@$compiler, qw(-g -fno-optimize-sibling-calls));
		$_->($program) for \&check_tree, \&check_kinds, \&check_chain, \&check_waits, \&check_others;
	};
}

subtest 'the example' => sub {
	my $trace = traced({ env => { OMP_NUM_THREADS => 2 } }, '-a', built('examples/tasks'));
	my @lines = split /\n/, slurp(source('examples/tasks.c'));
	my @at = map { 'tasks.c:' . ($_ + 1) } grep { $lines[$_] =~ /omp (?:task|parallel)\b/ } keys @lines;
	is_deeply(census($trace), { "sweep $at[0]" => 4 * 36, "heat $at[1]" => 15, "heat $at[2]" => 15,
		map { ("parallel in main $_" => 2) } @at[3, 4] }, 'its tasks');
	ok(grep({ $_ eq 'sweep' } map { @{ values_on($trace, $_, $TYPE{label}) } } $trace->rows(1)),
		'are on the CPUs too');
};

done_testing;
