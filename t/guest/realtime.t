# Debian's PREEMPT_RT kernel, where interrupts are threads. There, each write of perf's to the shared
# folder causes context switches, so that perf is never idle.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Guest;
use Ptprv::Live;
use Ptprv::Oracle;
use Ptprv::Summary;
use Ptprv::Test;

my $NUMBER = 75003000;
mkdir 'shared';
chmod 0777, '.', 'shared';

my $runs = in_guest({ flavour => 'rt-amd64' },
	plain => 'pt-record -a --max-size 100M -o /mnt/shared/plain.data -- sleep 0.2',
	paused => 'pt-record -a --max-size 100M --tmpdir . -o /mnt/shared/paused.data -- steered skip 100',
	switches => q{pt-record -a --only ptwrite --max-size 100M --tmpdir . -o /mnt/shared/switches.data -- \
		steered skip 100},
	softirq => q{ip link set lo up
		taskset 1 chrt -f 90 perl -e 'select undef, undef, undef, 0.001 while 1' &
		pt-record -a --only sched,softirq -- taskset 1 perl -MIO::Socket::INET -e '
			$s = IO::Socket::INET->new(Proto => "udp", PeerAddr => "127.0.0.1:9"); $s->send("x") for 1 .. 2000'
		status=$?; kill $!; exit $status},
);

for my $name (sort keys %$runs) {
	is $runs->{$name}{status}, 0, "$name: starts and stops" or diag $runs->{$name}{err};
	unlike $runs->{$name}{err}, qr/--max-size was reached/, 'by itself';
}
convert('shared/plain.data');
for my $name (qw(paused switches)) {
	my $trace = convert("shared/$name.data");
	same_list [grep { $_ } map { $_->[1] } $trace->changes(($trace->rows(2))[0], $NUMBER)],
		[1 .. 100, 201 .. 300], "$name: pauses and resumes";
}

subtest 'a soft IRQ that is preempted' => sub {
	my (%serving, %since, $preempted, $truth);
	for my $event (perf_events('softirq/perf.data')) {
		my ($tid, $ns) = $event->@{qw(tid ns)};
		if ($event->{name} eq 'irq:softirq_entry' && $event->{text} =~ /NET_RX/) {
			($serving{$tid}, $since{$tid}) = (1, $ns);
		} elsif ($event->{name} eq 'irq:softirq_exit' && delete $serving{$tid}) {
			$truth += $ns - $since{$tid};
		} elsif ($event->{name} eq 'sched:sched_switch') {
			my ($next) = $event->{text} =~ /next_pid=(\d+)/;
			$preempted++ if $serving{$tid};
			$truth += $ns - $since{$tid} if $serving{$tid};
			$since{$next} = $ns;
		}
	}
	cmp_ok $preempted, '>', 0, 'occurs';
	my $trace = convert('softirq/perf.data');
	is sum0(map { $_->[1] - $_->[0] } grep { $_->[2] eq 'softirq NET_RX' }
			map { $trace->bursts($_, 75000010) } $trace->rows(1)),
		$truth, "and its time is what stock perf's events add up to";
};

done_testing;
