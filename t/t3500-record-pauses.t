# A pause never holds up the program or the recorder, even where perf is too busy for commands.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use IO::Socket::UNIX;
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my $loads = compile(source('t/marked/loads.c'));
my @QUICK = ('-a', '--only=sched,syscalls', '--max-size=500M');
my ($PAUSE, $RESUME) = ("\1", "\2");
my $GETPGRP = 111;    # on x86-64

# Once the file `busy` exists, these perfs read no command until it is gone. The one that is out of
# reach is a child of its script, as under sudo.
my $GATE = q{< <(while read -r line; do while [ -e busy ]; do sleep 0.02; done; echo "$line"; done)};
chmod 0755, spew('within-reach', qq{#!/bin/bash\nexec perf "\$@" $GATE\n}),
	spew('out-of-reach', qq{#!/bin/bash\nperf "\$@" $GATE &\ntrap 'kill \$!' TERM\nwhile ! wait \$!; do kill -0 \$! 2>&- || break; done\n});

# Asks as libptmark does, but waits for the answer however long that takes.
sub ask ($request) {
	my $recorder = IO::Socket::UNIX->new('perf.data.side/requests') or die "no recorder: $!\n";
	print {$recorder} $request;
	local $SIG{ALRM} = sub { };
	alarm 60;
	my $answered = defined sysread $recorder, my $nothing, 1;
	alarm 0;
	return $answered;
}

# Starts a program that runs a copy of true under each name that step() is given.
sub start_stepping ($perf) {
	unlink qw(busy ready), glob 'step-*';
	my $job = start(built('bin/pt-record'), @QUICK, '--perf', $perf, qw(sh -c),
		'touch ready; while :; do for f in step-*.go; do [ -e $f ] && ./${f%.go} && rm $f; done; sleep 0.02; done');
	wait_until(sub { -e 'ready' });
	return $job;
}

sub step ($name) {
	run(qw(cp /bin/true), "step-$name");
	spew("step-$name.go");
	return wait_until(sub { !-e "step-$name.go" });
}

sub steps_drawn () { return [map { $_->{text} =~ m{^filename=\./step-(\w+)} } events()] }

sub terminate ($job) {
	kill TERM => $job->{pid};
	return finish($job);
}

subtest 'a perf that is within reach' => sub {
	my $job = start_stepping('./within-reach');
	step('before');
	spew('busy');
	ok ask($PAUSE), 'is paused without its help';
	step('during');
	unlink 'busy';
	ask($RESUME);
	wait_until(sub { (() = slurp('perf.data.side/records') =~ /\x09\0\0\0\x10\0\0\0/g) == 2 });
	step('after');
	spew('busy');
	ask($PAUSE);
	is terminate($job)->{signal}, 15, 'and SIGTERM ends the recording';
	unlink 'busy';
	same_list steps_drawn(), [qw(before after)], 'the trace has the pause';
	unlike run(qw(perf script -F trace:trace))->{out}, qr{filename=\./step-during}, 'and so has the file';
};

subtest 'one that is out of reach' => sub {
	my $job = start_stepping('./out-of-reach');
	step('before');
	spew('busy');
	ok ask($PAUSE), 'is not waited for';
	step('during');
	wait_until(sub { slurp("$job->{log}.err") =~ /too busy to pause.*\n.*--max-size/ });
	ok ask($RESUME), 'the pause is called off';
	step('after');
	is terminate($job)->{signal}, 15, 'and SIGTERM ends the recording';
	unlink 'busy';
	same_list steps_drawn(), [qw(before after)], 'the trace has the pause all the same';
};

is record(@QUICK, $loads, unheard => 30)->{status}, 0, 'a recorder that is stopped does not stop the program';
my ($exec) = grep { $_->{text} =~ /^filename=\Q$loads\E/ } my @events = events();
is_deeply [grep { $_->{tid} == $exec->{tid} && ($_->{name} =~ /^mark:/ || $_->{text} =~ /^NR $GETPGRP /) } @events], [],
	'and the pause begins at the call all the same';

is record(@QUICK, '--paused', $loads, storm => 30)->{status}, 0, 'a pause in a storm of system calls returns';

done_testing;
