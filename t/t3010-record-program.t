# The program cannot tell that pt-record runs it, and whoever waits for it cannot either.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use POSIX qw(:signal_h);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my @recorder = (built('bin/pt-record'), qw(-aq --only sched --));

sub unchanged ($name, $how, @command) {
	my ($plain, $recorded) = map { run(@$how, @$_, @command) } [], \@recorder;
	die "@command shows nothing\n" if !$plain->{out} && !$plain->{status};
	return is_deeply($recorded, $plain, $name);
}

sub odd_signals () {
	@SIG{qw(HUP INT CHLD PIPE)} = ('IGNORE') x 4;
	sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR1, SIGTERM));
}

my @signals = qw(grep -E ^Sig(Blk|Ign|Cgt) /proc/self/status);
my @binding = qw(grep Cpus_allowed_list /proc/self/status);
my ($cpu) = run(@binding)->{out} =~ /(\d+)$/;

unchanged('arguments', [], 'printf', '<%s>', '', 'a b', '$x', '-a', '--');
my @bare = ('env', '-i', "PATH=$ENV{PATH}", "ODD=a\nb");
my $environment = run(@bare, 'env')->{out};
like(run(@bare, @recorder, 'env')->{out}, qr{\A\Q$environment\EPTMARK_DIR=/.*\n\z},
	'the environment gains the folder for marks, and only that');
is(run(@bare, $recorder[0], '--no-marks', @recorder[1 .. $#recorder], 'env')->{out},
	$environment, 'and nothing with --no-marks');
unchanged('stdio', [{ stdin => spew('input', "a\nb\n") }], 'sh', '-c', 'cat; echo c >&2');
unchanged('descriptors', ['sh', '-c', 'exec "$@" 7<input', 'sh'], qw(ls /proc/self/fd));
unchanged('closed ones', ['sh', '-c', 'exec "$@" <&- 2>&-', 'sh'], qw(ls /proc/self/fd));
unchanged('signals', [], @signals);
unchanged('blocked and ignored signals', [{ setup => \&odd_signals }], @signals);
unchanged('CPU binding', ['taskset', '-c', $cpu], @binding);
unchanged('limits, mask and folder', [], 'sh', '-c', 'cat /proc/self/limits; umask; pwd');
unchanged('an exit status', [], 'sh', '-c', 'exit 42');
unchanged("death by SIG$_", [], 'sh', '-c', "ulimit -c 0; kill -$_ \$\$") for qw(SEGV KILL);

sub start_until_ready (@command) {
	unlink 'ready';
	my $job = start(@command);
	wait_until(sub { -e 'ready' });
	return $job;
}

sub is_complete ($name) {
	return subtest $name => sub {
		like(run(qw(perf script -F event))->{out}, qr/sched_switch/, 'perf reads it');
		unlike(convert('perf.data')->{err}, qr/unfinished|side data/, 'it is finished');
		is_deeply([glob 'perf.data*side*'], [], 'nothing else is left');
	};
}

# Real-time signals queue, so that one delivered twice shows. They are passed on in order.
my $counter = <<'END';
	use POSIX;
	sigaction(SIGRTMIN, POSIX::SigAction->new(sub { syswrite STDOUT, 'x' }));
	$SIG{NUM40} = sub { exit 7 };
	open my $ready, '>', 'ready';
	select undef, undef, undef, 0.01 while 1;
END
for my $case (['pt-record', 1], ['the group', -1]) {
	my ($whom, $sign) = @$case;
	my $job = start_until_ready(@recorder, $^X, '-e', $counter);
	kill SIGRTMIN, $sign * $job->{pid};
	wait_until(sub { -s "$job->{log}.out" });
	kill 40, $job->{pid};
	is_deeply([@{ finish($job) }{qw(out status)}], ['x', 7], "a signal to $whom arrives once");
}

my @sleeper = ('sh', '-c', ': >ready; exec sleep 600');
for my $case (['Ctrl-C', SIGINT, -1], ['SIGTERM', SIGTERM, 1]) {
	my ($name, $signal, $sign) = @$case;
	my $job = start_until_ready(@recorder, @sleeper);
	kill $signal, $sign * $job->{pid};
	is(finish($job)->{signal}, $signal, "$name ends the program, and pt-record likewise");
	is_complete('with a whole recording');

	$job = start(built('bin/pt-record'), qw(-a --only sched));
	wait_until(sub { slurp("$job->{log}.err") =~ /Ctrl-C stops/ });
	kill $signal, $sign * $job->{pid};
	fails_with(finish($job), 0, qr/wrote perf\.data/, "without a command, $name is success");
	is_complete('with a whole recording');
}

done_testing;
