# Live: one iteration in a thousand is slow for a planted reason, whose size the program measures.
# Under any load, the summary has that iteration, with that much of that reason. It is the slowest
# iteration and the reason is its cause, unless the program measured a rival of half the size.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first sum0);
use POSIX qw(mkfifo);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my ($TOLERANCE, $SAME_MOMENT_NS) = (0.05, 15_000);
my $program = compile(source('t/marked/planted.c'), flags => ['-g']);
my ($cpu) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
my @pinned = ('taskset', '-c', $cpu, $program);
mkfifo('fifo', oct 600);

# Gives what the program measured.
sub record_planted ($reason, @options) {
	my $hog = $reason eq 'preempted' && start(@pinned, qw(hog fifo));
	my $result = record_marks(qw(-a -k CLOCK_MONOTONIC_RAW), @options, '--', @pinned, $reason, 'fifo');
	kill KILL => $hog->{pid} and finish($hog) if $hog;
	BAIL_OUT("cannot record: $result->{err}") if !$result->{out};
	note $result->{out};
	return { split ' ', $result->{out} };
}

# The program's clocks count interrupts as part of whatever they hit, and the summary sets them apart.
sub has_size ($instance, $column, $truth) {
	my $size = $instance->{$column};
	my $interrupts = $column =~ /_ns\z/ ? sum0 map { $_ // 0 } $instance->@{qw(irq_ns softirq_ns)} : 0;
	return ok($size + $interrupts > $truth->{least} * (1 - $TOLERANCE) && $size < $truth->{most} * (1 + $TOLERANCE),
		"$column is $size, for $truth->{least} to $truth->{most}");
}

sub check ($reason, $column, $cause, $words, @options) {
	my $truth = record_planted($reason, @options);
	my $summary = summary('perf.data');
	is($summary->{regions}[0]{count}, 1000, 'every iteration is counted');
	my $instance = first {
		my $begin = $summary->{origin_ns} + $_->{begin_ns};
		$begin > $truth->{before} - $SAME_MOMENT_NS && $begin < $truth->{after} + $SAME_MOMENT_NS
	} @{ $summary->{slowest} };
	ok($instance, 'the planted one is among the slow') or return;
	has_size($instance, $column, $truth);

SKIP: {
		skip "the machine itself took $truth->{disturbed} ns", 5 if $truth->{disturbed} > $truth->{planted} / 2;
		is($instance->{instance}, 1, 'it is the slowest');
		is($instance->{cause}, $cause, 'for that cause');
		has_size($instance, $column =~ s/.*_ns\z/cause_ns/r, $truth);
		like($summary->{finding}, qr/\A"iteration" took .*?: $words\z/, 'which is the finding');
		like(report(qw(perf.data -o out.prv))->{err}, qr/wrote out.prv.*\Q$summary->{finding}\E\n/s,
			'and an ordinary conversion tells it');
	}
	return;
}

subtest $_->[0] => \&check, @$_ for
	[preempted => qw(preempted_ns preempted), qr/preempted by hog/],
	[sleep => qw(blocked_ns blocked), qr/blocked in (?:clock_)?nanosleep.*/],
	[syscall => qw(syscall_ns syscall), qr/the system call read/],
	[faults => qw(page_faults page_faults), qr/300\d\d page faults/],
	[work => qw(own_ns work), qr/more work in extra_work/, '--sample=1000'];

done_testing;
