# pt-record asks each kind of CPU for all that its PT has and nothing that it lacks, in words that
# real perf accepts, and records without PT where that does not open. No PT hardware is used.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use POSIX qw(uname);
use Test::More;
use Text::ParseWords qw(shellwords);

use Ptprv::Live;
use Ptprv::Sysfs;
use Ptprv::Test;

plan skip_all => 'perf knows Intel PT on x86 only' if (uname)[4] ne 'x86_64';
plan skip_all => $_ for grep { $_ } why_not_live();

sub on (@cpu) { return { env => { SYSFS_PATH => sysfs_of(@cpu) } } }

sub dry_run ($host, @options) {
	my $result = record($host, '--dry-run', @options, '--', 'true');
	my @words = shellwords($result->{out});
	my ($event) = grep { /^intel_pt/ } @words;
	return { %$result, words => \@words, event => $event };
}

# What perf would hand to the kernel, its own defaults included.
sub config_of ($host, $event) {
	my $log = run($host, qw(perf record -vv --no-bpf-event -a -e), $event, 'true')->{err};
	return $log =~ /^ +type +4242\b.*\n.*\n +config +(\w+)/m ? hex $1 : $log;
}

# IA32_RTIT_CTL, from the Intel SDM. In bit 0 the kernel is told to honour a clear BranchEn.
my ($CYC, $POWER, $MTC, $BRANCH) = map { 1 << $_ } 1, 4, 9, 13;
my $PLAIN = 1 | 1 << 10;
my $PTWRITE = 1 << 12 | 1 << 5;
sub mtc ($period) { return $MTC | $period << 14 }
my $TIMED = $PLAIN | $CYC | mtc(9);

for my $case (
	['Skylake', ['skylake'], [], $TIMED],
	['Sapphire Rapids', ['sapphire_rapids'], [], $TIMED | $PTWRITE],
	['Gemini Lake', ['gemini_lake'], [], $TIMED | $PTWRITE | $POWER],
	['Broadwell, when asked', ['broadwell'], [qw(--with pt)], $PLAIN | $BRANCH],
	['without ptwrite', ['gemini_lake'], [qw(--without ptwrite)], $TIMED | $POWER],
	['only ptwrite', ['gemini_lake'], [qw(--only ptwrite)], $TIMED | $PTWRITE],
	['no CYC', ['skylake', psb_cyc => 0], [], $PLAIN | mtc(3)],
	['short MTC periods', ['skylake', mtc_periods => 0x49], [], $PLAIN | $CYC | mtc(6)],
	['long MTC periods', ['skylake', mtc_periods => 0x1400], [], $PLAIN | $CYC | mtc(10)],
	['no period or threshold of 0', ['skylake', psb_periods => 0xc, cycle_thresholds => 0x12],
		[], $TIMED | 1 << 19 | 2 << 24],
	['MTC with no period', ['skylake', mtc_periods => 0], [], $PLAIN | $CYC],
) {
	my ($name, $cpu, $options, $config) = @$case;
	my $host = on(@$cpu);
	my $plan = dry_run($host, '-a', @$options);
	my $parsed = run($host, @{ $plan->{words} }, '--dry-run');
	# Of a newer kernel's tracepoints, which perf records but could not print.
	$parsed->{err} =~ s/^(?:libtraceevent:|  \[\w+:\w+\]) .*\n//mg;
	is("$parsed->{status}$parsed->{err}", 0, "$name: perf accepts the command");
	is(config_of($host, $plan->{event}), $config, "$name: the kernel gets the right bits");
	like($plan->{out}, qr/ -m \d+,\d+ /, "$name: both buffers have a size");
}

my $atom = on('gemini_lake');
isnt(run($atom, qw(perf record --dry-run -e intel_pt/pwr_event=1/))->{status}, 0,
	'perf does refuse a wrong term');
is(dry_run(on($_), '-a')->{err}, '', "$_ needs no excuse") for qw(skylake gemini_lake);

for my $case ([amd => qr/has no Intel PT/], [broadwell => qr/every branch.*\n.*--with pt/]) {
	my ($cpu, $why) = @$case;
	my $host = on($cpu);
	my $plan = dry_run($host, '-a');
	is($plan->{event}, undef, "$cpu gets no PT");
	like($plan->{err}, qr/not recording pt: .*$why/, '... and is told why');
	like($plan->{out}, qr/power:cpu_idle.* -m \d+ /, '... but the C-states, and one buffer');
	is(run($host, @{ $plan->{words} }, '--dry-run')->{status}, 0, '... which perf accepts');
}

is(config_of($atom, dry_run($atom)->{event}), $TIMED | $PTWRITE, 'no power events without -a');
is(dry_run($atom, qw(-a --without pt))->{event}, undef, 'PT can be left out');
is_deeply([grep { /intel_pt/ } @{ dry_run($atom, qw(-a -e intel_pt/cyc/u))->{words} }],
	['intel_pt/cyc/u'], "the user's own PT event is the only one");
fails_with(dry_run(on('skylake'), qw(-a --require=ptwrite)), 1,
	qr/cannot record ptwrite: this CPU has no PTWRITE/, 'PTWRITE can be required');
fails_with(dry_run(on('sapphire_rapids'), qw(-a --require=pt-power)), 1,
	qr/cannot record pt-power: this CPU has no power event/, 'so can power events');

for my $case (
	[amd => ''],
	[skylake => 'frequency'],
	[sapphire_rapids => 'frequency ptwrite'],
	[gemini_lake => 'frequency cstate-requested cstate-entered wake stopped ptwrite'],
) {
	my ($cpu, $views) = @$case;
	is(join(' ', record(on($cpu), '--probe')->{out} =~ /^ +(\S+) +yes PT's/mg), $views,
		"--probe names the views that PT gives $cpu");
}

# Under the software PMU's type PT opens, and shows this host's real clock.
run(qw(perf record --no-bpf-event -e dummy -o clock.data true));
my $has_tsc = run(qw(perf report --stats -i clock.data))->{out} =~ /TIME_CONV/;
my $opened = dry_run(on('skylake', type => 1), '-a');
is_deeply([!!$opened->{event}, $opened->{err} !~ /not tied to the TSC/], [(!!$has_tsc) x 2],
	'PT is recorded only where perf can convert the TSC');

my @app = ('--', 'sh', '-c', 'echo ran >> runs; exit 7');
my $retried = record($atom, '-a', @app);
fails_with($retried, 7, qr/not recording pt: perf says: .*\n.*\n.*wrote perf\.data/,
	'where PT does not open, the recording goes on without it');
is(slurp('runs'), "ran\n", '... the program runs once');
my $recorded = run(qw(perf evlist))->{out};
unlike($recorded, qr/intel_pt/, '... the file has no PT');
like($recorded, qr/^$_$/m, "... but $_") for qw(sched:sched_switch power:cpu_idle);
convert('perf.data');

fails_with(record($atom, qw(-a --require -o required.data), @app), 1,
	qr/cannot record pt: perf says/, 'unless PT is required');
ok(slurp('runs') eq "ran\n" && !-e 'required.data', '... and then nothing runs or is left');

# This perf answers as on a kernel before 5.12.
chmod 0755, spew('old-perf', <<'END');
#!/bin/sh
case "$*" in *--buildid-mmap*)
	echo "Failed: no support to record build id in mmap events, update your kernel." >&2
	exit 234
esac
exec perf "$@"
END
fails_with(record($atom, qw(-a --perf ./old-perf -o old.data), @app), 7,
	qr/not recording pt: perf says: .*intel_pt/, 'a kernel without build ids in mappings will do');
like(run(qw(perf evlist -i old.data))->{out}, qr/sched_switch/, '... and gives its tracepoints');

chmod 0755, spew('picky', <<'END');
#!/bin/sh
case "$*" in
*intel_pt*) echo 'PT is busy.' >&2; exit 255 ;;
*_entry*) echo 'No vectors.' >&2; exit 255 ;;
esac
exec perf "$@"
END
my $twice = record(on('skylake'), qw(--perf ./picky -a --only), 'pt,sched,vectors', 'true');
like($twice->{err}, qr/not recording $_/, "two refusals: $_")
	for 'pt: perf says: PT is busy', 'vectors: perf says: No vectors';
like(run(qw(perf evlist))->{out}, qr/sched_switch/, 'leave the other tracepoints');

chmod 0755, spew('fussy', <<'END');
#!/bin/sh
[ "$1" = record ] &&
	printf 'Warning:\nIntel Processor Trace decoding will not be possible except for kernel tracing!\n' >&2
[ "$1" = record ] && printf "libtraceevent: No such file\n  [vmscan:begin] unknown op '.'\n" >&2
exec perf "$@"
END
unlike(record(qw(--perf ./fussy -a --only sched true))->{err}, qr/perf says/,
	"perf's wish for switch records is not passed on, nor its trouble with printing");

like(dry_run($atom, '-a')->{out}, qr/ --no-switch-events /, 'sched_switch makes switch records needless');
unlike(dry_run($atom, qw(-a --without sched))->{out}, qr/switch-events/, "without it, PT needs perf's");
like(dry_run($atom, qw(-a --max-size 1M))->{out}, qr/ -m \d+,32 /, "--max-size keeps PT's buffer small");

# It notes each command, and leaves PT out. It fails as asked in the file `failures`, a line each time.
chmod 0755, spew('moody', "#!$^X\n", <<'END');
open my $log, '>>', 'commands';
print {$log} "@ARGV\n";
close $log;
my ($failure, @rest) = "@ARGV" =~ /intel_pt/ ? do { local @ARGV = 'failures'; <> } : ();
open my $left, '>', 'failures' if $failure;
print {$left} @rest if $failure;
die $failure if $failure;
exec 'perf', grep { !/^-S/ } map { s/^intel_pt.*/dummy:u/r =~ s/^(\d+),\d+\z/$1/r } @ARGV;
END

sub moody ($failure, $times, @options) {
	spew('failures', "$failure\n" x $times);
	spew('commands');
	my $result = record($atom, qw(--perf ./moody -a --only), 'sched,pt', @options, 'true');
	return { %$result, commands => [split /\n/, slurp('commands')] };
}

my $busy = moody('returned with 16 (Device or resource busy) for event (intel_pt).', 1);
like($busy->{commands}[-1], qr/intel_pt/, 'PT that is busy for a moment is tried again');
unlike($busy->{err}, qr/not recording/, '... in silence');
like(moody('returned with 16 (Device or resource busy)', 9)->{err}, qr/Someone else is using/, 'but not for ever');

my $old = moody('failed to mmap with 95 (Operation not supported)', 99, '--flight');
like($old->{err}, qr/not recording pt: .*flight recorder.* 5\.19/, 'an old perf cannot map PT under --flight');
is(scalar @{ $old->{commands} }, 2, '... which is not taken for a lack of memory');
my @sizes = map { / -m (\d+)/ } @{ moody('failed to mmap with 12 (Cannot allocate memory)', 99)->{commands} };
is($sizes[-1], $sizes[0], 'buffers that shrank in vain are whole again without PT');

# This sudo raises nobody.
mkdir 'bin';
chmod 0755, spew('bin/sudo', qq{#!/bin/sh\n[ "\$1" != -n ] || shift\nexec "\$@"\n});
my $sudo = { env => { %{ $atom->{env} }, PATH => "bin:$ENV{PATH}" } };
like(dry_run($sudo, '--sudo')->{err}, qr/not recording pt: .*every process's context switches/,
	"under sudo and without -a, PT would bring others' switches");
like(dry_run($sudo, qw(--sudo --with pt))->{err}, qr/warning: beside PT, perf records the context switches of every/,
	'... which is said to whoever insists');

done_testing;
