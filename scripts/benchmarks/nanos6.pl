# convert a Nanos6 trace, and keep memory level as its tasks grow in number
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);

use Bench;
use Ptprv::Nanos6;
use Ptprv::Test;

my $TARGET = 1.6;
my $TASKS = 110_000;	# of 16 events each
my $GROWTH = 4;
my $MEMORY_SLACK = 1.2;

sub add_task ($run, $id) {
	my $ns = 1000 * $id;
	$run->create($ns, 0, [4, $id]);
	$run->on($ns += 50, 0, @$_) for ['scheduler_add_task_enter'], ['scheduler_add_task_exit'],
		[scheduler_lock_server => $ns + 120], [scheduler_lock_assign => $id],
		['scheduler_lock_server_exit'];
	$run->on($ns += 50, 1, @$_) for ['scheduler_get_task_enter'],
		[scheduler_lock_client => $ns + 70, $id], ['scheduler_get_task_exit'], [task_start => $id],
		['task_end'], ['dependency_unregister_enter'], ['dependency_unregister_exit'];
	return;
}

sub generated ($tasks) {
	my $run = Ptprv::Nanos6->new->worker(1, 0, 102);
	$run->worker(1, 1, 103)->on(2, 0, task_label => 'work', 'work.c:1', 4);
	add_task($run, $_) for 1 .. $tasks;
	$run->on(1000 * ($tasks + 1), $_, thread_shutdown => 102 + $_) for 0, 1;
	return abs_path($run->save("tasks-$tasks"));
}

sub recorded () {
	my ($folder) = shared('nanos6/bench/trace') or return;
	must_run(qw(cp -R --no-preserve=mode), $folder, 'recorded');
	must_run(qw(xz -d), glob 'recorded/*/ctf/user/*.xz');
	return abs_path('recorded');
}

sub conversion ($trace) { return [built('bin/pt-report'), $trace, qw(-o out.prv)] }

my ($few, $many) = map { generated($_ * $TASKS) } 1, $GROWTH;
my $trace = recorded() // $few;
say '  a ', $trace eq $few ? 'generated' : 'recorded', ' trace';
my $best = race(babeltrace2 => [qw(babeltrace2 -o dummy), $trace], 'pt-report' => conversion($trace));
verdict('pt-report / babeltrace2', $best->{'pt-report'}{wall} / $best->{babeltrace2}{wall}, $TARGET);

say "  $TASKS generated tasks, and $GROWTH times as many";
$best = race(few => conversion($few), many => conversion($many));
verdict('memory of many / few', $best->{many}{mib} / $best->{few}{mib}, $MEMORY_SLACK);
