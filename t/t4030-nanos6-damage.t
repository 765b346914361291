# A Nanos6 trace that is inconsistent or cut short gives a warning and all that is whole in it. One
# that cannot be read gives an error with the cause.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use List::Util qw(uniq);
use Test::More;

use Ptprv::Nanos6;
use Ptprv::Test;

my ($LABEL, $SUBSYSTEM, $LOST) = (6400013, 6400017, 75000040);
my $HEADER = 10;
my $USER = 'trace/0/ctf/user';

# libbabeltrace2 does not free all that it had in hand at a cut.
local $ENV{LSAN_OPTIONS} =
	'print_suppressions=0:suppressions=' . abs_path(spew('leaks', "leak:libglib-2.0\nleak:plugin-ctf\n"));

# CPU 1 is sound, and CPU 0 has a worker.
sub nanos6 () {
	my $run = Ptprv::Nanos6->new->worker(1, 1, 103)->on(1, 1, task_label => 'sound', 'a.c', 4);
	$run->create(2, 1, [4, 1])->on(70, 1, task_start => 1)->on(80, 1, 'task_end');
	return $run->on(90, 1, thread_shutdown => 103)->worker(10, 0, 102);
}

sub survives ($warning) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $trace = convert('trace');
	like $trace->{err}, qr/warning: .*$warning/, 'with a warning';
	same_list [$trace->bursts($trace->cpu(1), $LABEL)], [[70, 80, 'sound']], 'and the other CPU';
	is report(qw(trace --strict -o strict.prv))->{status}, 1, 'unless it is to be strict';
	return $trace;
}

# The events are on CPU 0, 10 ns apart from 20 on.
sub inconsistent ($warning, $type, $want, @events) {
	my $run = nanos6();
	$run->on(20 + 10 * $_, 0, @{ $events[$_] }) for keys @events;
	$run->on(85, 0, thread_shutdown => 102)->save('trace');
	my $trace = survives($warning);
	return is join(', ', map { "@$_" } $trace->bursts($trace->cpu(0), $type)), $want, 'and the rest';
}

subtest 'an exit without its entry' => \&inconsistent, qr/had not begun/, $SUBSYSTEM,
	'10 85 Runtime', ['dependency_register_exit'], ['task_end'], ['task_unblock'];
subtest 'an entry without its exit' => \&inconsistent, qr/did not nest/, $SUBSYSTEM,
	'10 20 Runtime, 20 30 Busy Wait, 30 40 Dependency: Register, 40 85 Runtime',
	['worker_enter_busy_wait'], ['dependency_register_enter'], ['worker_exit_busy_wait'];
subtest 'an unknown task' => \&inconsistent, qr/nothing was known/, $LABEL, '20 30 Unknown',
	[task_start => 9], ['task_end'];
subtest 'a client without its assign' => \&inconsistent, qr/nothing was known/, $SUBSYSTEM,
	'10 15 Runtime, 15 20 Scheduler: Lock: Enter, 20 85 Runtime', [scheduler_lock_client => 15, 9];
subtest 'a CPU without a worker' => \&inconsistent, qr/no worker/, $SUBSYSTEM,
	'10 20 Runtime, 40 85 Runtime', [thread_suspend => 102], ['task_end'], [thread_resume => 102];
subtest 'two workers with the same low bits' => \&inconsistent, qr/same 16 bits/, $SUBSYSTEM,
	'10 20 Runtime, 40 85 Runtime', [thread_suspend => 102],
	map { [$_ => 0x10000 + 102] } qw(thread_create thread_resume);
subtest 'time that steps back' => sub {
	nanos6()->on(5, 0, thread_shutdown => 102)->save('trace');
	survives(qr/steps back/);
};

subtest 'a stream cut at any byte' => sub {
	my $run = nanos6();
	my @ends = (length($run->stream(0)) - 11, length $run->stream(0));
	push @ends, length $run->on(20, 0, task_label => 'a', 'b', 5)->stream(0);
	for my $ns (21 .. 40) {
		$run->on($ns, 0, 'dependency_register_' . ($ns % 2 ? 'enter' : 'exit'));
		push @ends, length $run->stream(0);
	}
	$run->on(50, 0, thread_shutdown => 102)->save('trace');
	my (@got, @want);
	for my $size (0 .. length($run->stream(0)) - 1) {
		spew("$USER/channel_0", substr $run->stream(0), 0, $size);
		my $result = report(qw(trace --text));
		push @got, [$size, $result->{status}, $result->{err} =~ /warning: .*cut short/ ? 'warns' : 'silent',
			map { scalar(() = $result->{out} =~ /\[00$_\].* nanos6:/g) } 0, 1];
		# Between events, and with no worker on the CPU, nothing shows a cut.
		push @want, [$size, 0, $size == $HEADER || $size == $ends[0] ? 'silent' : 'warns',
			scalar(grep { $_ <= $size } @ends), 10];
	}
	same_list \@got, \@want, 'keeps every whole event';

	for my $size (0, 5, 15, $ends[3], $ends[3] + 4) {
		spew("$USER/channel_0", substr $run->stream(0), 0, $size);
		my $trace = survives(qr/cut short/);
		next if $size < $ends[3];
		is +($trace->bursts($trace->cpu(0), $SUBSYSTEM))[-1][1], 22, 'nothing is drawn past the cut';
		same_list [$trace->bursts($trace->cpu(0), $LOST)],
			[[22, $trace->end, "The program's own events lost"]], 'but the loss';
	}
};

subtest 'other damage to streams' => sub {
	my $whole = sub { nanos6()->on(20, 0, thread_shutdown => 102)->switches(5, 0, app => 102) };
	unlink $whole->()->save('trace') . "/0/ctf/user/channel_$_" and survives(qr/missing/) for 0, 3;
	truncate $whole->()->save('trace') . '/0/ctf/kernel/channel_0', $_ and survives(qr/cut short/)
		for 3, 30;
	for my $bytes ('no stream of CTF at all', nanos6()->stream(0) . "\xff" x 30) {
		$whole->()->save('trace');
		spew("$USER/channel_0", $bytes);
		survives(qr/damaged/);
	}
};

subtest 'metadata' => sub {
	my $text = slurp(nanos6()->on(20, 0, thread_shutdown => 102)->save('trace') . '/0/ctf/user/metadata');
	my $with = sub ($metadata) { spew("$USER/metadata", $metadata); report(qw(trace -o out.prv)) };
	fails_with $with->($_), 1, qr/user cannot be read as CTF.*\n.*again/, 'damaged'
		for '', "\0" x 100, substr($text, 0, 700), $text =~ s/u16 cpu_id/nonsense cpu_id/r;
	fails_with $with->($text =~ s/binary_name/hostname/r), 1, qr/not of the Nanos6 runtime/, 'foreign';
	fails_with $with->($text =~ s/pid = 100;//r), 1, qr/does not name its process/, 'without a pid';
	fails_with $with->($text =~ s/stamp timestamp/u64 other/gr), 1, qr/no timestamps/, 'without time';
	is_deeply [grep { $_->{status} > 1 || $_->{err} !~ /^pt-report: (?:warning: )?trace/m }
		map { $with->(substr $text, 0, 101 * $_) } 1 .. length($text) / 2 / 101], [], 'cut anywhere';
	is_deeply [uniq map { $with->($text =~ s/\w+ _$_;/string _$_;/gr)->{signal} } qw(tid id type dummy)],
		[0], 'with fields of other types';
	unlink "$USER/metadata";
	fails_with report(qw(trace -o out.prv)), 1, qr/without a recording.*\n.*Nanos6/, 'missing';
};

subtest 'a build without libbabeltrace2' => sub {
	mkdir 'bare';
	run(qw(cp -a), built('obj'), 'bare');
	my $bare = abs_path('bare');
	my $make = run(qw(make -C), source('.'), "B=$bare", 'OPTIONAL=', "$bare/bin/pt-report");
	is $make->{status}, 0, 'builds' or diag $make->{err};
	fails_with run("$bare/bin/pt-report", nanos6()->save('trace'), qw(-o out.prv)), 1,
		qr/built without libbabeltrace2\n.*apt install/, 'says what to install';
};

done_testing;
