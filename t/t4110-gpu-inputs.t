# GPU logs of other ages, saved by other tools, damaged, or given with what does not belong to them.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Encode qw(encode);
use JSON::PP ();
use Test::More;

use Ptprv::GpuLog qw(iteration kernel log_text);
use Ptprv::Script;
use Ptprv::Test;

my ($ITERATION, $KERNEL, $BLOCKS, $RESIDENT) = (75_000_200, 75_000_202, 75_000_203, 75_000_205);
my $LAUNCH_TAG = 6;
my @ENTRIES = (iteration(5, 10, 20, 900, 910, 920),
	kernel('k', 64, [30, 40, 800], [100, 300, 0], [200, 400, 1]));
my $LOG = log_text({}, @ENTRIES);
my $TEXT = report(spew('a.json', $LOG), '--text')->{out};

sub attempt ($text, @more) { return report(spew('b.json', $text), @more, '-o', 'out.prv') }
sub bursts ($trace, $row, $type) { return [$trace->bursts($trace->row($row), $type)] }

like($TEXT, qr/gpu:block_begin/, 'the log is read');
my %same = (
	'a byte order mark and CRLF' => "\xef\xbb\xbf" . $LOG =~ s/\n/\r\n/gr,
	'sorted keys and exponents' =>
		JSON::PP->new->canonical->pretty->encode(JSON::PP::decode_json($LOG)),
	'the old name of shared memory' => $LOG =~ s/shared_memory/sharedmem/r,
	'a negative release time' => $LOG =~ s/"release_time": \K[\d.]+/-1.0/r,
	'unknown keys' => $LOG =~ s/"PID"/"more": {"times": [1, null]}, "PID"/r,
);
is(report(spew('b.json', $same{$_}), '--text')->{out}, $TEXT, "the same with $_") for sort keys %same;

my $trace = convert(spew('b.json', <<'END'));
{"benchmark_name": "Old", "thread_count": 32, "block_count": 1, "PID": 7, "times": [{},
{"cpu_times": [1, 5]}, {"kernel_times": [2, 4], "block_times": [2, 3], "block_smids": [0]}]}
END
is_deeply([bursts($trace, 'Old 7', $ITERATION), bursts($trace, 'Old 7 slot 1', $KERNEL),
		bursts($trace, 'SM 0', $RESIDENT), [$trace->arrows($LAUNCH_TAG)]],
	[[[1e9, 5e9, 1]], [[2e9, 4e9, 'Old: kernel']], [[2e9, 3e9, 32]], []],
	'an old log has no phases and no launch calls');

$trace = convert(spew('b.json', log_text({}, kernel('k', 8, [50, 60, 90], [45, 70, 0]))));
like($trace->{err}, qr/no arrow is drawn for 1 kernel whose first block precedes/, 'an early block');
is_deeply(bursts($trace, 'SM 0 slot 1', $BLOCKS), [[45, 70, 'A: k']], 'stays where it was logged');

$trace = convert(spew('b.json', $LOG =~ s/0\.000000100/18446744073.709551616/r));
like($trace->{err}, qr/left out 1 block whose times are out of range/, 'a block without a time');
is_deeply(bursts($trace, 'SM 1', $RESIDENT), [[200, 400, 64]], 'leaves the others');

my $longer = log_text({}, @ENTRIES, iteration(1000, 1010, 1020, 1030, 1040, 1050));
my @misread = grep {
	my $result = report(spew('b.json', substr $longer, 0, $_), '--text');
	$result->{out} ne $TEXT || $result->{err} !~ /b.json is cut short/;
} grep { $_ % 7 == 0 } length($LOG) - 3 .. length($longer) - 4;
is_deeply(\@misread, [], 'a log that is cut short is read up to its last whole entry');
fails_with(attempt(substr($LOG, 0, -2), '--strict'), 1, qr/--strict/, 'but not with --strict');

my @refused = (
	['{"name": "A scenario", "benchmarks": []}', qr/no log of cuda_sch.*\n.*configuration/],
	[substr($LOG, 0, 40), qr/cut short before its "times"/],
	[log_text({}), qr/nothing to draw: no benchmark finished/],
	["\xff\xfe" . encode('UTF-16LE', $LOG), qr/UTF-16.*\n.*iconv/],
	["[$LOG]", qr/:1: expected a GPU log/],
	["$LOG\n$LOG", qr/:14: more text follows/],
	[$LOG =~ s/"PID": 100,/"PID": 100/r, qr/:9: expected ',' or '\}'/],
	[$LOG =~ s/"cpu_core": 1/"cpu_core": ?/r, qr/:12: bad JSON/],
	[$LOG =~ s/0\.000000030/0,000000030/r, qr/:12: "cuda_launch_times" has 4 values instead of 3/],
	[$LOG =~ s/0\.000000100/"0.1"/r, qr/:12: "block_times" has "0.1" in place of a number/],
	[$LOG =~ s/"release_time": \K[\d.]+/null/r, qr/:7: "release_time" has null in place of/],
	[$LOG =~ s/0\.000000030/-3/r, qr/"cuda_launch_times" has -3, which is not from 0/],
	[$LOG =~ s/0\.000000800/0.000000035/r, qr/"cuda_launch_times" runs backwards/],
	[$LOG =~ s/"block_count": 2/"block_count": 3/r, qr/"block_smids" has 2 values instead of 3/],
	[$LOG =~ s/\[0,1\]/[0,5000]/r, qr/"block_smids" has 5000, which is no whole number/],
	[$LOG =~ s/"thread_count": 64,//r, qr/no "thread_count"/],
	[$LOG =~ s/block_times/blocks/r, qr/:12: the entry has neither/],
	[log_text({}, iteration(5, 30, 20, 40, 50, 60)), qr/"execute_times" begins before/],
	[log_text({}, @ENTRIES[0, 0]), qr/:12: the iteration begins before/],
	[log_text({}, @ENTRIES[1, 1]), qr/two launch calls overlap/],
);
fails_with(attempt($_->[0]), 1, $_->[1], "refused: $_->[1]") for @refused;
fails_with(report({ stdin => 'a.json' }, qw(- --text)), 1, qr/JSON.*from a pipe/, 'standard input');

Ptprv::Script->new->process(app => 10)->run(1000, 0, 10)->run(2000, 0, 0)->save('perf.data');
fails_with(attempt($LOG, 'perf.data'), 1, qr/b.json cannot be tied.*clock starts with the examiner/,
	'a log does not go with a recording');
fails_with(attempt($LOG, 'a.json'), 1, qr/are the same log/, 'nor with itself');
fails_with(attempt(log_text({ scenario => 'Other', tid => 102 }, @ENTRIES), 'a.json'), 0,
	qr/warning: .* different scenarios, "Other" and "Test"/, 'another scenario gets a warning');
fails_with(attempt(log_text({ pid => 200, tid => 201 }, @ENTRIES), 'a.json'), 0,
	qr/warning: .* different runs/, 'as does another run');

done_testing;
