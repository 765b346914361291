# Page faults, memory stalls, samples and group reads, on generated recordings.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(pairs);
use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($FAULT, $STALL, $FUNCTION) = (75_000_050, 75_000_051, 75_000_060);
my ($CYCLES, $INSTRUCTIONS, $OTHER) = (4_100_059, 4_100_050, 3_900_000);
my ($USER, $KERNEL) = map { "exceptions:page_fault_$_" } qw(user kernel);
my %GENERIC = (cycles => [0, 0], instructions => [0, 1], 'cache-misses' => [0, 3],
	'cpu-clock' => [1, 0], 'task-clock' => [1, 1], 'page-faults' => [1, 2], faults => [1, 2],
	'minor-faults' => [1, 5], 'major-faults' => [1, 6]);

sub recording (%options) {
	my $data = Ptprv::Script->new(%options)->process(app => 10, 11)->process(other => 20);
	return $data->run(100, 0, 10)->run(100, 1, 20);
}

sub declare ($data, $name, %attr) {
	my ($type, $config) = @{ $GENERIC{ $name =~ s/:.*//r } };
	return $data->attr($name, type => $type, config => $config, %attr);
}

sub on_thread ($trace, $tid, $type) { return [$trace->changes($trace->thread($tid), $type)] }

# Each source has one sample, whose period tells it from the others.
sub faults_drawn (@sources) {
	my $data = recording();
	for my $i (keys @sources) {
		my ($name, $at) = ($sources[$i], $data->at(200 + $i, 0));
		my $add = $name =~ /^exceptions/ ? 'trace' : 'sample';
		declare($data, $name) if $add eq 'sample';
		$data->$add($at, $name, period => 1 << $i);
	}
	my $trace = convert($data->save('perf.data'));
	return join ' ', map { $sources[log($_->[1]) / log(2) + 0.5] } @{ on_thread($trace, 10, $FAULT) };
}

for my $case (pairs(
	"page-faults $KERNEL minor-faults $USER" => "$KERNEL $USER",
	"$KERNEL minor-faults faults:u" => 'faults:u',
	'page-faults faults' => 'page-faults',
	"major-faults $KERNEL minor-faults" => 'major-faults minor-faults',
	$KERNEL => $KERNEL,
)) {
	is(faults_drawn(split ' ', $case->[0]), $case->[1], "no fault counts twice: $case->[0]");
}

my $data = recording();
$data->trace($data->at(200 + $_, $_), $USER) for 0, 1;
$data->save('perf.data');
my $trace = convert(qw(--program app --all-threads));
is_deeply([map { [$trace->changes($_, $FAULT)] } $trace->cpu(0), $trace->cpu(1),
	$trace->thread(10), $trace->thread(20)], [[[200, 1]], [], [[200, 1]], []],
	"only the program's faults are drawn");
same_list(on_thread(convert(), 20, $FAULT), ['201 1'], "and everyone's where there is none");

my ($direct, $cgroup, $numa) = map { "vmscan:mm_vmscan_${_}_reclaim" } qw(direct memcg node);
my $compaction = 'compaction:mm_compaction';
$data = recording();
$data->trace($data->at(150, 0), "${numa}_end")->trace($data->at(200, 0), "${direct}_begin");
$data->trace($data->at(210, 0), "${compaction}_begin")->run(220, 0, 11, 'D')->run(230, 1, 10);
$data->trace($data->at($_->[0], 1), $_->[1]) for pairs 240 => "${compaction}_end",
	250 => "${direct}_end", 260 => "${cgroup}_begin", 270 => "${cgroup}_end",
	280 => "${numa}_begin", 290 => "${numa}_end";
$trace = convert($data->save('perf.data'));
my @later = ('240 250 Direct reclaim', "260 270 Reclaim at a cgroup's limit",
	'280 290 Reclaim on a NUMA node');
same_list([$trace->bursts($trace->thread(10), $STALL)],
	['200 210 Direct reclaim', '210 240 Compaction', @later], 'stalls nest');
same_list([map { $trace->bursts($trace->cpu($_), $STALL) } 0, 1],
	['200 210 Direct reclaim', '210 220 Compaction', '230 240 Compaction', @later],
	'and follow their thread');

$data = recording();
$data->trace($data->at(200, 0), "${direct}_begin")->wake(250, 0, 11)->tracepoint("${direct}_end");
$trace = convert($data->lost([300, 0, 10], 5)->run(400, 0, 10)->run(500, 0, 0)->save('perf.data'));
cmp_ok(($trace->bursts($trace->thread(10), $STALL))[-1][1], '<', 300, 'a gap ends a stall');

$data = recording();
$trace = convert($data->trace($data->at(200, 0), "${compaction}_begin")->save('perf.data'));
like($trace->{err}, qr/not drawn: the recording lacks ${compaction}_end/, 'as does no end at all');

for my $name (qw(cycles:P cpu-clock:pppH task-clock)) {
	$data = recording()->mmap([0, 0, 10], '/gone/libx.so', start => 0x1000, size => 0x1000);
	declare($data, $_) for $name, 'instructions:u', 'cache-misses';
	$data->sample($data->at(200, 0), $name)->sample($data->at(300, 0), $name, ip => 0x1800);
	$data->sample($data->at(400, 0), $name, ip => 0x5000);
	$data->sample($data->at(500, 0), 'instructions:u', period => 77);
	$trace = convert($data->sample($data->at(600, 0), 'cache-misses', period => 5)->save('perf.data'));
	same_list(on_thread($trace, 10, $FUNCTION), ['200 kernel', '300 libx.so', '400 unknown'],
		"$name is a profile");
	is_deeply([map { on_thread($trace, 10, $_) } $CYCLES, $INSTRUCTIONS, $OTHER, $OTHER + 1],
		[[], [[500, 77]], [[600, 5]], []], 'and other samples are counters');
}

# Two threads take turns on one CPU; each read is a time, a tid, cycles and instructions.
sub group_reads ($target, @reads) {
	my $file = recording(cmdline => [qw(perf record), $target]);
	declare($file, 'cycles', sample => ['READ']);
	declare($file, 'instructions', sample => ['READ'], period => 0);
	$file->sample([$_->[0], 0, 10, $_->[1]], 'cycles',
		read => [cycles => $_->[2], instructions => $_->[3]]) for @reads;
	return convert($file->save('perf.data'));
}

for my $case (
	['the CPU', '-a', [200, 10, 100, 50], [300, 11, 400, 60], [400, 10, 500, 60]],
	['each thread that inherits it', '-p10', [200, 10, 100, 50], [300, 11, 300, 10], [400, 10, 200, 50]],
) {
	my ($whose, @recipe) = @$case;
	$trace = group_reads(@recipe);
	same_list([map { @{ on_thread($trace, @$_) } }
			[10, $CYCLES], [10, $INSTRUCTIONS], [11, $CYCLES], [11, $INSTRUCTIONS]],
		['200 100', '400 100', '200 50', '400 0', '300 300', '300 10'], "a group counts for $whose");
	is(scalar @{ on_thread($trace, 10, $FUNCTION) }, 2, 'whose leader alone is a profile');
}

done_testing;
