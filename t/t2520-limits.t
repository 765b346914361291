# Up to each limit of docs/limits.md a recording converts, and past it comes what is promised there.
# A limit on CPU time, far above the need, turns a hang into a failure. t2650 has the limit on rows.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($CPUS, $THREADS, $KINDS, $NESTING, $NAME) = (16_384, 4_194_304, 65_536, 1024, 4096);
my ($INTERRUPT, $FORMAT) = (75_000_010, 256 * 1024);

# No file may pass 200 MB, either.
sub bounded ($command) {
	return run('sh', '-c', "ulimit -t 60 && ulimit -f 400000 && $command -o out.prv",
		built('bin/pt-report'));
}

sub refused ($bytes, $message, $name) {
	return fails_with(bounded('exec "$0" ' . spew('perf.data', $bytes)), 1,
		qr/\Apt-report: perf\.data .*$message.*\n  \S.*\n\z/, "$name: refused");
}

sub converted ($bytes, $name) {
	my $result = bounded('exec "$0" ' . spew('perf.data', $bytes));
	return is($result->{status}, 0, "$name: converted") || diag $result->{err};
}

sub running (%options) { return Ptprv::Script->new(%options)->process(app => 10)->run(100, 0, 10) }
sub framed ($type, $body) { return Ptprv::PerfData::framed($type, 0, $body) }

sub on_cpu ($cpu) {
	my $data = Ptprv::PerfData->new(sample_type => [qw(TID TIME CPU)]);
	return $data->sample([100, $cpu, 10], 'dummy:HG')->bytes;
}
converted(on_cpu($CPUS - 1), 'the last CPU');
refused(on_cpu($_), "limit of $CPUS CPUs", "CPU $_") for $CPUS, 2**31 - 1;

my $threads = Ptprv::PerfData->new(sample_type => ['TID'])->bytes(pipe => 1);
$threads .= pack 'V v v V V', 9, 0, 16, $_, $_ for 1 .. $THREADS + 1;
refused($threads, "limit of $THREADS threads", 'one thread too many');

# The dummy event and sched_switch are two of them.
my $kinds = running()->bytes(pipe => 1);
$kinds .= framed(ATTR => pack 'V V Q< x48', 4, 64, $_) for 3 .. $KINDS;
converted($kinds, "$KINDS kinds of event");
refused($kinds . framed(ATTR => pack 'V V x56', 4, 64), "limit of $KINDS events", 'one more');

# A zstd block of four bytes can stand for 128 KiB of one byte.
my $bomb = pack('V C C', 0xfd2f_b528, 0, 0x38) . pack('V', 128 * 1024 << 3 | 0b010) x 16_000;
refused(running()->append(framed(COMPRESSED => $bomb))->bytes, 'expands past the limit', '2 GB of zeros');

fails_with(bounded($_), 1, qr/is not a perf\.data file/, "an endless input: $_")
	for 'yes | "$0" -', '"$0" /dev/zero';

subtest 'nesting' => sub {
	my ($data, $deep) = (running(), $NESTING + 6);
	$data->trace([1000 + $_, 0, 10], 'irq:irq_handler_entry', irq => $_, name => "level$_") for 1 .. $deep;
	$data->trace([5000 - $_, 0, 10], 'irq:irq_handler_exit', irq => $_) for reverse 1 .. $deep;
	my $trace = convert($data->run(6000, 0, 0)->save('perf.data'));
	like $trace->{err}, qr/ 6 levels past the nesting limit of $NESTING/, 'is warned of';
	same_list [map { $_->[2] } $trace->bursts($trace->cpu(0), $INTERRUPT)],
		[map { "level$_" } 1 .. $NESTING, reverse 1 .. $NESTING - 1], 'the levels within it are drawn';
};

subtest 'a name' => sub {
	my $data = running()->trace([200, 0, 10], 'irq:irq_handler_entry', name => 'n' x 60_000);
	my $trace = convert($data->trace([300, 0, 10], 'irq:irq_handler_exit')->save('perf.data'));
	same_list [$trace->bursts($trace->cpu(0), $INTERRUPT)], [[200, 300, 'n' x $NAME]], 'is cut';
};

subtest 'formats' => sub {
	my $long = running(formats => { 'a:b' => ['n int', '"' . 'x' x $FORMAT . '"'] });
	like convert($long->trace([200, 0, 10], 'a:b')->save('perf.data'))->{err},
		qr/the format of a:b is missing or damaged/, 'one that is too long is warned of';

	my $wide = running(formats => { 'a:b' => [join(' ', map { "f$_ u8" } 1 .. 3000), '""'] });
	my $first = $wide->tracepoint('a:b');
	for my $name (1 .. 20_000) {
		$wide->attr($name, $first->%{qw(type config sample)});
		$wide->sample([200, 0, 10], $name);
	}
	converted($wide->bytes(pipe => 1, features => { 12 => undef }), 'a wide one for many events');
};

done_testing;
