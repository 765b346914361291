# What every test needs: a scratch folder to work in, and ways to run the tools.
package Ptprv::Test;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(dirname);
use File::Temp qw(tempdir);
use IO::Uncompress::Gunzip qw(gunzip);
use POSIX ();
use Test::More;
use Time::HiRes ();

use Ptprv::Trace;

our @EXPORT = qw(source built shared slurp spew start finish run report record convert events
	kernel_text fails_with same_list wait_until);

my $SOURCE = abs_path(dirname(__FILE__) . '/../../..');
my $BUILD = $ENV{PTPRV_BUILD} // "$SOURCE/build";
my $SHARED = $ENV{PTPRV_SHARED} // "$SOURCE/../shared/data";
my $HANG_SECONDS = 600;

# Each test runs in a folder of its own, which perf also takes for its home.
my $scratch = tempdir('ptprv-test-XXXXXX', TMPDIR => 1, CLEANUP => !$ENV{PTPRV_KEEP});
@INC = map { ref ? $_ : abs_path($_) // $_ } @INC;
chdir $scratch or croak "cannot enter $scratch: $!";
$ENV{HOME} = $scratch;
$ENV{LC_ALL} = 'C';
END { chdir '/' }

sub source ($path) { return "$SOURCE/$path" }
sub built ($path) { return "$BUILD/$path" }

# The public recordings that fit a pattern. They are kept outside the project, and may be absent.
sub shared ($pattern) {
	return grep { -e } glob "$SHARED/$pattern";
}

sub slurp ($path) {
	open my $file, '<:raw', $path or croak "cannot read $path: $!";
	my $bytes = do { local $/ = undef; <$file> // '' };
	close $file;
	return $bytes if $path !~ /\.gz\z/;
	gunzip(\$bytes, \my $text, MultiStream => 1, Strict => 1) or croak "$path is not gzip";
	return $text;
}

sub spew ($path, @bytes) {
	open my $file, '>:raw', $path or croak "cannot write $path: $!";
	print {$file} @bytes;
	close $file or croak "cannot write $path: $!";
	return $path;
}

# Starts a command in a process group of its own. A hash may come first: stdin, env, setup.
sub start (@command) {
	state $serial = 0;
	my %how = ref $command[0] ? %{ shift @command } : ();
	my $log = "$scratch/.log-$$-" . $serial++;
	spew("$log.$_") for qw(out err);
	my $pid = fork // croak "cannot fork: $!";
	return { pid => $pid, log => $log, name => $command[0], deadline => time + $HANG_SECONDS - 1 } if $pid;

	setpgrp;
	local %ENV = (%ENV, %{ $how{env} // {} });
	local @SIG{qw(INT QUIT)} = ('DEFAULT') x 2;
	open STDIN, '<', $how{stdin} // '/dev/null' or POSIX::_exit(126);
	open STDOUT, '>', "$log.out" or POSIX::_exit(126);
	open STDERR, '>', "$log.err" or POSIX::_exit(126);
	$how{setup}->() if $how{setup};
	alarm $HANG_SECONDS;
	exec { $command[0] } @command or POSIX::_exit(127);
}

# Waits for it. Gives status (128 + the signal, if one ended it), signal, out and err.
sub finish ($job) {
	waitpid $job->{pid}, 0;
	my %result = (signal => $? & 127, status => $? & 127 ? 128 + ($? & 127) : $? >> 8);
	$result{$_} = slurp("$job->{log}.$_") for qw(out err);
	unlink map { "$job->{log}.$_" } qw(out err);
	fail "$job->{name} hung" if time >= $job->{deadline};
	fail "a sanitizer objects:\n$result{err}" if $result{err} =~ /\w+Sanitizer|runtime error:/;
	return \%result;
}

sub run (@command) { return finish(start(@command)) }

sub tool ($name, @args) { return run(ref $args[0] ? shift @args : (), built("bin/$name"), @args) }
sub report (@args) { return tool('pt-report', @args) }
sub record (@args) { return tool('pt-record', @args) }

# Converts, checks the output against Paraver's rules, and gives the trace, with {err}. One test.
sub convert (@args) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = report(@args, '-o', 'out.prv');
	my $trace = $result->{status} ? undef : Ptprv::Trace->load('out.prv');
	my $name = join ' ', map { s{.*/(?=.)}{}r } grep { !ref } @args;
	ok($trace && !$trace->faults, "$name converts to a valid trace")
		or diag $trace ? join("\n", $trace->faults) : $result->{err};
	croak "pt-report ended with status $result->{status}" if !$trace;
	$trace->{err} = $result->{err};
	return $trace;
}

# What --text prints, as hashes: comm, pid, tid, cpu, ns, name, text.
sub events (@args) {
	my $result = report(@args, '--text');
	croak "pt-report --text failed: $result->{err}" if $result->{status};
	return map { event_of($_) } split /\n/, $result->{out};
}

sub event_of ($line) {
	my $ids = qr{(-?\d+)/(-?\d+) +\[(-?\d+)\]};
	my @parts = $line =~ /^ *(.*?) +$ids +(\d+)\.(\d{9}) +(\S+): (.*)\z/
		or croak "not an event: $line";
	my %event;
	@event{qw(comm pid tid cpu ns name text)} =
		(@parts[0 .. 2], 0 + $parts[3], 0 + "$parts[4]$parts[5]", @parts[6, 7]);
	return \%event;
}

# An event's text as perf script has it, which is without the name of a system call.
sub kernel_text ($event) {
	return $event->{name} =~ /^raw_syscalls:/ ? $event->{text} =~ s/ \[\w+\]\z//r : $event->{text};
}

# One test: the status, and a message that fits.
sub fails_with ($result, $status, $message, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($result->{status} == $status && $result->{err} =~ $message, $name)
		|| diag "status $result->{status}, and: $result->{err}";
}

# One test: two long lists, of strings or of arrays of them, are equal and not empty.
sub same_list ($got, $want, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($g, $w) = map { [map { ref ? "@$_" : $_ } @$_] } $got, $want;
	my $i = 0;
	$i++ while $i < @$g && $i < @$w && $g->[$i] eq $w->[$i];
	return ok($i && $i == @$g && $i == @$w, "$name ($i)")
		|| diag sprintf "%d items against %d; item %d is\n  %s\ninstead of\n  %s",
		scalar @$g, scalar @$w, $i, $g->[$i] // '(none)', $w->[$i] // '(none)';
}

sub wait_until ($condition) {
	my $deadline = time + $HANG_SECONDS;
	until ($condition->()) {
		croak 'waited in vain' if time > $deadline;
		Time::HiRes::sleep(0.01);
	}
	return;
}

1;
