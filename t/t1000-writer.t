# Stock perf and pt-report read the same from what Ptprv::PerfData writes, in both layouts.
use v5.32;
use warnings;

use Test::More;

use Ptprv::PerfData;
use Ptprv::Test;

my @FIRED = (
	['sched:sched_switch', 'prev_comm=app prev_pid=11 prev_prio=0 prev_state=D ==> '
		. 'next_comm=app next_pid=10 next_prio=0',
		prev_comm => 'app', prev_pid => 11, prev_state => 2, next_comm => 'app',
		next_pid => 10],
	['sched:sched_waking', 'comm=app pid=10 prio=0 target_cpu=003',
		comm => 'app', pid => 10, target_cpu => 3],
	['sched:sched_process_fork', 'comm=app pid=11 child_comm=kid child_pid=12',
		parent_comm => 'app', parent_pid => 11, child_comm => 'kid', child_pid => 12],
	['sched:sched_process_exec', 'filename=/app pid=11 old_pid=11',
		filename => '/app', pid => 11, old_pid => 11],
	['sched:sched_process_exit', 'comm=app pid=11 prio=0', comm => 'app', pid => 11],
	['irq:irq_handler_entry', 'irq=9 name=disk', irq => 9, name => 'disk'],
	['irq:irq_handler_exit', 'irq=9 ret=handled', irq => 9, ret => 1],
	['irq:softirq_entry', 'vec=9 [action=RCU]', vec => 9],
	['irq_vectors:local_timer_entry', 'vector=236', vector => 236],
	['raw_syscalls:sys_enter', 'NR 1 (1, 2, 3, 4, 5, 6)', id => 1, args => [1 .. 6]],
	['raw_syscalls:sys_exit', 'NR 1 = -2', id => 1, ret => -2],
	['power:cpu_idle', 'state=2 cpu_id=3', state => 2, cpu_id => 3],
);

my $data = Ptprv::PerfData->new(cpus => 4, topology => [map { [$_ >> 1, $_ & 1, $_ >> 1] } 0 .. 3]);
$data->comm([0, 0, 10], 'app')->forks([5, 0, 10], 10, 11);
$data->mmap([6, 0, 10], '/app', start => 0x1000, size => 0x1000);
my @want;
while (my ($i, $event) = each @FIRED) {
	my ($name, $text, %values) = @$event;
	$data->trace([1000 + $i, 3, 10, 11], $name, %values)->round;
	push @want, ['app', 10, 11, 3, 1000 + $i, $name, $text];
}
$data->side(program => 10, -1);

sub brief {
	my @events = @_;
	return [map { [$_->@{qw(comm pid tid cpu ns name)}, kernel_text($_)] } @events];
}

for my $layout (qw(file pipe)) {
	my $path = $data->save($layout, pipe => $layout eq 'pipe');
	my $perf = run({ stdin => $path }, qw(perf script --ns -i), $layout eq 'pipe' ? '-' : $path,
		'-F', 'trace:comm,pid,tid,cpu,time,event,trace');
	is $perf->{err}, '', "perf has no complaint about the $layout";
	same_list brief(map { Ptprv::Test::event_of(s{(\.\d{9}):}{$1}r) } split /\n/, $perf->{out}), \@want,
		"perf reads the $layout";
	same_list brief(events($path)), \@want, "pt-report reads the $layout";
}

my $header = run(qw(perf report --header-only -I -i file))->{out};
like $header, qr/^# hostname : generated$/m, 'the host says that it is generated';
like $header, qr/^# CPU 3: Core ID 1, Socket ID 1$/m, 'perf reads the topology';
like $header, qr/^# node1 cpu list : 2-3$/m, 'and the NUMA nodes';

done_testing;
