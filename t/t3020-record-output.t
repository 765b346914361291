# What pt-record leaves: one file that perf reads too, the earlier one, and nothing after a failure.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my @sched = qw(--only sched);
my $example = built('examples/pipeline');
my $threads = 'pipeline worker-0 worker-1 worker-2';

sub perf_sees ($field, @args) {
	return run(qw(perf script -F), $field, @args)->{out} =~ /(\S+)/g;
}

# A sanitizer adds a second one by the program's name.
sub threads () {
	my @names = map { $_->{name} =~ /([a-z][\w-]*)/ } convert('perf.data')->rows(2);
	return join ' ', uniq sort @names;
}

sub files () {
	return { map { $_ => -f $_ && slurp($_) } glob '*' };
}

my $result = record('-a', $example);
fails_with($result, 0, qr/wrote perf\.data .*\n.*\n  Convert it with: pt-report /, 'the example');
unlike($result->{err}, qr/warning/, 'brings no warning');
my $stats = run(qw(perf report --stats));
like($stats->{out}, qr/SAMPLE events/, 'perf reads the file');
unlike($stats->{out}, qr/LOST\w* events: +[1-9]/, 'and finds no loss');
is(threads(), $threads, "the program is the example's threads");

my $first = slurp('perf.data');
my ($magic, $size) = unpack 'a8 x8 Q<', substr $first, -24;
is($magic, 'PTPRVSID', 'side data ends the file');
spew('bare', substr $first, 0, -$size - 48);
same_list([perf_sees('tid,time,event')], [perf_sees('tid,time,event', qw(-i bare))],
	'perf reads the same without it');
unlink 'bare';

is(record('-aq', @sched, 'true')->{err}, '', '-q is silent when all is well');
ok(slurp('perf.data.old') eq $first, 'the earlier recording is kept');
is_deeply([glob 'perf.data* .debug/*'], [qw(perf.data perf.data.old)], 'and nothing else');

mkdir 'folder';
for my $case (
	[qr/did not start.*absent/s, qw(-a -e absent)],
	[qr/did not start.*unknown option/s, qw(-a --absent)],
	[qr/did not start.*mmap_pages/s, qw(-a -m x)],
	[qr/did not start.*No such process/s, '-p', 2**31 - 1],
	[qr/cannot write no\/x: No such/, qw(-o no/x)],
	[qr/folder: it exists, and is not a recording/, qw(-o folder)],
	[qr/standard output/, qw(-o -)],
) {
	my ($message, @args) = @$case;
	my $before = files();
	fails_with(record(@sched, @args, qw(touch ran)), 1, $message, "@args fails");
	ok(eq_hash(files(), $before), 'before anything runs or changes');
}
fails_with(record(@sched, built('bin/pt-record'), @sched, 'true'), 1, qr/another pt-record/,
	'two recorders do not share a file');

# The litter keeps the first busy with the earlier recording until the second has come as far.
subtest 'nor do two that start at once' => sub {
	mkdir $_ for qw(race race/x.side race/x.old.side);
	spew("race/$_") for 'x', 'x.side/records', map { "x.old.side/$_" } 'records', 1 .. 20_000;
	chmod 0755, spew('race/perf', <<~'END');
		#!/bin/sh
		case "$*" in *--control*)
			: >race/up.$PPID
			until [ "$(ls race/up.* | wc -l)" = 2 ] || [ -e race/0 ] || [ -e race/1 ]; do sleep 0.02; done
		esac
		exec perf "$@"
		END
	my $wait = 'until [ -e race/0 ] && [ -e race/1 ]; do sleep 0.02; done';
	my @results = map { finish($_) } map {
		start(qw(sh -c), qq{"\$@" sh -c '>race/$_; $wait'; status=\$?; >race/$_; exit \$status}, 'sh',
			built('bin/pt-record'), @sched, qw(--perf race/perf -o race/x))
	} 0, 1;
	is_deeply([sort map { $_->{status} } @results], [0, 1], 'one records');
	like(join('', map { $_->{err} } @results), qr/another pt-record/, 'and the other says why not');
	is(slurp("race/$_"), '', "the earlier $_ is kept") for qw(x.old x.old.side/records);
};

subtest 'files that perf names' => sub {
	mkdir $_ for 'dated', 'dated/b[1].side';
	spew("dated/$_", 'earlier') for 'b[1]', 'b[1].side/records';
	my ($files) = record(@sched, qw(-a --switch-output=1s -o dated/b[1] sleep 1.5))->{err} =~ /pt-report (.*) -o/;
	my @advised = split /\n/, run(qw(sh -c), "ls $files")->{out};
	cmp_ok(scalar @advised, '>', 1, 'the advice names all of them');
	is(substr(slurp($_), -24, 8), 'PTPRVSID', 'each has side data') for @advised;
	is(slurp("dated/b[1].$_"), 'earlier', "the earlier one is kept: $_") for qw(old old.side/records);
};

my ($cpu) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:.*?(\d+)$/m;
record(@sched, '-C', $cpu, 'taskset', '-c', $cpu, $example);
is_deeply([uniq perf_sees('cpu')], [sprintf '[%03d]', $cpu], '-C records that CPU alone');

record(@sched, qw(-e page-faults -c 1 -m 1M -k mono -o), 'a name', 'true');
ok((grep { /^page-faults/ } perf_sees('event', '-i', 'a name')), '-e and -o');
like(run(qw(perf evlist -v -i), 'a name')->{out}, qr/use_clockid: 1/, "an option of perf's own");

SKIP: {
	skip 'this perf has no zstd', 4
		if run(qw(perf version --build-options))->{out} !~ /zstd: \[ on/;
	record(@sched, '-z', $example);
	like(run(qw(perf report --stats))->{out}, qr/COMPRESSED2? events/, '-z compresses');
	is(threads(), $threads, 'and keeps the threads');

	like(record(@sched, qw(-a -z --switch-output=1s -o parts sleep 1.5))->{err}, qr/-z is left out/, 'but not with --switch-output');
	ok((grep { /^sched:/ } perf_sees('event', '-i', (glob 'parts.2*')[1])), 'so that a later file can be read');
}

my $napper = start($^X, '-e', 'select undef, undef, undef, 0.01 until -e "enough"');
record(@sched, '-p', $napper->{pid}, qw(sleep 1));
is_deeply([uniq perf_sees('pid')], [$napper->{pid}], '-p records that process, not the command');
my $job = start(built('bin/pt-record'), @sched, '-p', $napper->{pid});
wait_until(sub { slurp("$job->{log}.err") =~ /Ctrl-C stops/ });
spew('enough');
finish($napper);
is(finish($job)->{status}, 0, 'without a command, it ends with the process');

# The program goes on until the path of one of its execs is in the file.
record(@sched, qw(-D 1 sh -c),
	'until grep -qF /bin/./true perf.data; do /bin/./true; sleep 0.1; done');
ok((grep { /sched_process_exec/ } perf_sees('event')), '-D begins after its delay');
fails_with(record(@sched, qw(-D 600000 true)), 0, qr/before the delay was over/, 'or says so');
is_deeply([perf_sees('event')], [], 'and records nothing before');

fails_with(record(qw(--only syscalls -m 1 dd if=/dev/zero of=/dev/null bs=1 count=300000)),
	0, qr/warning: \d+ records were lost.*-m/s, 'loss is reported');

fails_with(record(@sched, qw(-a --no-samples true)), 0, qr/warning: no event/, 'so is emptiness');

done_testing;
