# A recording far longer than the writer's window: records that are completed after they were
# written, compression, threads, the progress bar, and trouble in mid-run.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Fcntl qw(O_NOCTTY O_RDWR);
use POSIX qw(mkfifo);
use Test::More;
use Time::HiRes qw(sleep);

use Ptprv::Script;
use Ptprv::Test;

my ($TIOCSPTLCK, $TIOCGPTN) = (0x4004_5431, 0x8004_5430);
my $CALLS = 20_000;
my $LATE = 2000 + 20 * $CALLS;

# While 10 makes calls, 11 waits for a CPU, 12 is woken and never runs, and 13 waits for the disk.
my $data = Ptprv::Script->new->process(app => 10 .. 13);
$data->run(1000, 0, 10)->run(1000, 1, 11)->run(1100, 1, 12)->run(1200, 1, 13)->run(1300, 1, 0, 'D');
$data->wake(1400, 0, 11)->wake(1500, 0, 12)->calls(2000, 0, $CALLS);
$data->run($LATE, 1, 11)->run($LATE + 100, 1, 0)->save('perf.data');

my $trace = convert(qw(-j 1));
my $text = slurp('out.prv');
like($text, qr/^1:[\d:]+:0\d{19}:\d\d$/m, 'a state outlasts the window');
like($text, qr/^3:[\d:]+:0\d{19}:1:\d$/m, 'and so does an arrow');
same_list([$trace->states($trace->thread(11))],
	[[1000, 1100, 1], [1100, 1400, 9], [1400, $LATE, 7], [$LATE, $LATE + 100, 1],
		[$LATE + 100, $trace->end, 9]], 'the long wait is one state');
is_deeply(($trace->states($trace->thread(13)))[-1], [1300, $trace->end, 12], 'as is an endless one');
same_list([map { [$_->{from}{name}, $_->{to}{name}, $_->@{qw(sent received)}] }
		$trace->arrows(1), $trace->arrows(2)],
	[[(map { $trace->thread($_)->{name} } 10, 11), 1400, $LATE],
		[(map { $trace->cpu($_)->{name} } 0, 1), 1400, $LATE]],
	'the late arrows arrive, and those that never do are not drawn');
my @calls = $trace->bursts($trace->thread(10), 6_400_102);
same_list([grep { $_->[2] =~ /^(?:read|write|getpid)\z/ } @calls],
	[map { [2000 + 20 * $_, 2010 + 20 * $_, (qw(read write getpid))[$_ % 3]] } 0 .. $CALLS - 1],
	'every call is there');

sub outputs ($stem) {
	return { map { s/^$stem//r => slurp($_) } grep { -f } glob "$stem.* $stem.cfg/*" };
}

my $plain = outputs('out');
report(qw(-j 4 -o threads.prv));
ok(eq_hash(outputs('threads'), $plain), '-j changes no byte');
for my $jobs (1, 2) {
	report('-j', $jobs, '-o', "zip$jobs.prv.gz");
	my $zipped = outputs("zip$jobs");
	$zipped->{'.prv'} = delete $zipped->{'.prv.gz'};
	ok(eq_hash($zipped, $plain), "nor does .gz, with -j $jobs");
}
is(run(qw(cmp zip1.prv.gz zip2.prv.gz))->{status}, 0, 'and -j changes none of the packed bytes');
cmp_ok(-s 'zip1.prv.gz', '<', length($text) / 3, 'which is much smaller');

# Holds pt-report early in its second pass, by not reading its --text, while something happens.
sub interrupted ($meanwhile, $stderr = undef) {
	unlink 'fifo';
	mkfifo('fifo', oct 600);
	my $setup = sub {
		open STDOUT, '>', 'fifo' or die "fifo: $!\n";
		open STDERR, '>', $stderr or die "$stderr: $!\n" if $stderr;
	};
	my $job = start({ setup => $setup }, built('bin/pt-report'), qw(--text -o out.prv));
	open my $lines, '<', 'fifo' or BAIL_OUT("fifo: $!");
	while (readline $lines) {
		$meanwhile->($job) if $. == $CALLS;
	}
	close $lines;
	return finish($job);
}

sub dawdle ($) { return sleep 0.6 }

unlike(interrupted(\&dawdle)->{err}, qr/[\r\e]|converting/, 'long work draws no bar in a file');
SKIP: {
	sysopen my $terminal, '/dev/ptmx', O_RDWR | O_NOCTTY or skip "no terminal: $!", 1;
	my ($unlock, $number) = (pack('i', 0)) x 2;
	ioctl $terminal, $TIOCSPTLCK, $unlock and ioctl $terminal, $TIOCGPTN, $number
		or skip "no terminal: $!", 1;
	interrupted(\&dawdle, '/dev/pts/' . unpack 'i', $number);
	my $shown = '';
	1 while sysread $terminal, $shown, 4096, length $shown;
	like($shown, qr/\rconverting \[#+\.*\] +\d+%\e\[K\r\e\[Kpt-report: wrote/,
		'but does on a terminal, and wipes it');
}

my @files = glob '* .[!.l]*';
for my $signal (qw(INT KILL)) {
	ok(interrupted(sub ($job) { kill $signal, $job->{pid} })->{signal}, "SIG$signal ends it");
}
fails_with(interrupted(sub ($) { truncate 'perf.data', 1000 }), 1, qr/perf\.data was cut short/,
	'an input that shrinks under it is an error');
ok(eq_hash(outputs('out'), $plain), 'none of which touches the earlier output');
is_deeply([glob '* .[!.l]*'], \@files, 'or leaves a file behind');

done_testing;
