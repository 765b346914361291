# Live: one iteration in a thousand is slow for a planted reason, whose size the program measures.
# The summary names that iteration and that reason, with that size. The machine's own noise may
# outrank it, so each has a few tries.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(pairs);
use POSIX qw(mkfifo);
use Test::More;

use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my ($TRIES, $TOLERANCE, $SAME_MOMENT_NS) = (6, 0.05, 15_000);
my $program = compile(source('t/marked/planted.c'), flags => ['-g']);
my ($cpu) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
my @pinned = ('taskset', '-c', $cpu, $program);
mkfifo('fifo', oct 600);

# What the summary says of the slowest instance, with sizes as shares of the truth.
sub try_once ($cause, $size_column, @options) {
	my $hog = $cause eq 'ousted' && start(@pinned, qw(hog fifo));
	my $result = record_marks(qw(-a -k CLOCK_MONOTONIC_RAW), @options, '--', @pinned, $cause, 'fifo');
	kill KILL => $hog->{pid} and finish($hog) if $hog;
	my ($began, $size) = split ' ', $result->{out} or BAIL_OUT("cannot record: $result->{err}");
	my $summary = summary('perf.data');
	my $slowest = $summary->{slowest}[0];
	my $late = $summary->{origin_ns} + $slowest->{begin_ns} - $began;
	note "$cause: $slowest->{$size_column} against $size, $late ns late: $summary->{finding}";
	return join ', ', $summary->{regions}[0]{count},
		abs($late) < $SAME_MOMENT_NS ? 'that instance' : "$late ns off",
		abs($slowest->{$size_column} / $size - 1) < $TOLERANCE ? 'that size' : "$slowest->{$size_column} for $size",
		$slowest->{cause}, $summary->{finding} =~ s/^"iteration" took .*?: //r;
}

for my $case (pairs(
	['ousted', 'cause_ns'] => qr/preempted, preempted by hog/,
	['sleep', 'cause_ns'] => qr/blocked, blocked in (?:clock_)?nanosleep.*/,
	['syscall', 'cause_ns'] => qr/syscall, the system call read/,
	['faults', 'page_faults'] => qr/page_faults, 300\d\d page faults/,
	['work', 'cause_ns', '--sample=1000'] => qr/work, more work in extra_work/,
)) {
	my ($want, $got) = qr/^1000, that instance, that size, $case->[1]\z/;
	for (1 .. $TRIES) {
		$got = try_once(@{ $case->[0] });
		last if $got =~ $want;
	}
	like($got, $want, $case->[0][0]);
}

like(report(qw(perf.data -o out.prv))->{err}, qr/wrote out.prv.*"iteration" took .* extra_work\n/s,
	'an ordinary conversion tells the finding');

done_testing;
