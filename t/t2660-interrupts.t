# Interrupts as PREEMPT_RT and POWER have them.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my ($OWNER, $INTERRUPT, $IN_SOFT_IRQ, $NET_RX) = (6400101, 75000010, 0x10, 3);

# Thread 10 is preempted in a soft IRQ on CPU 0, and goes on with it on CPU 1.
sub preempted (%flags) {
	my $data = Ptprv::Script->new->process(app => 10)->process(urgent => 20)->run(100, 0, 10)->run(100, 1, 0);
	$data->trace($data->at(200, 0), 'irq:softirq_entry', vec => $NET_RX);
	$data->trace($data->at(300, 0), 'sched:sched_switch', prev_pid => 10, prev_comm => 'app', prev_state => 0,
		next_pid => 20, next_comm => 'urgent', %flags);
	$data->{running}[0] = 20;
	$data->run(500, 1, 10);
	$data->trace($data->at(700, 1), 'irq:softirq_exit', vec => $NET_RX);
	return $data->run(800, 1, 0)->run(850, 1, 10)->run(900, 1, 0)->run(900, 0, 0)->save('perf.data');
}

my $trace = convert(preempted(common_flags => $IN_SOFT_IRQ), qw(--program app));
same_list [map { $trace->bursts($trace->cpu($_), $INTERRUPT) } 0, 1],
	[[200, 300, 'softirq NET_RX'], [500, 700, 'softirq NET_RX']], 'a preempted soft IRQ goes on with its thread';
same_list [grep { $_->[2] eq 'Soft IRQ' } $trace->bursts($trace->cpu(1), $OWNER)], [[500, 700, 'Soft IRQ']],
	'and has the CPU again';
is summary(qw(perf.data --program app))->{threads}[0]{softirq_ns}, 300, "it is not the thread's own time";

$trace = convert(preempted(), qw(--program app));
is_deeply [$trace->bursts($trace->cpu(1), $INTERRUPT)], [], 'a switch outside it shows that its exit was missed';

my @POWER = map { ("powerpc:${_}_entry", "powerpc:${_}_exit") } qw(timer_interrupt doorbell);
my $power = Ptprv::Script->new(arch => 'ppc64le', formats => { map { $_ => ['regs long', '"pt_regs=%lx", @regs'] } @POWER })
	->process(app => 10)->run(100, 0, 10);
$power->trace($power->at(200 + 100 * $_, 0), $POWER[$_]) for keys @POWER;
$trace = convert($power->run(900, 0, 0)->save('perf.data'), qw(--program app));
same_list [$trace->bursts($trace->cpu(0), $INTERRUPT)], [[200, 300, 'timer_interrupt'], [400, 500, 'doorbell']],
	"POWER's ticks and doorbells are interrupts";
is summary(qw(perf.data --program app))->{threads}[0]{irq_ns}, 200, "and not the thread's own time";

done_testing;
