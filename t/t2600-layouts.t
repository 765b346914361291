# One schedule gives one trace, however perf lays it out: file, pipe or directory, compressed or
# not, with any size of attr and any layout of sample.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my $DIR_FORMAT = 24;

sub on_cpu ($data, $cpu) {
	return $data->run(1000 + $cpu, $cpu, 10 + $cpu)->calls(1100 + $cpu, $cpu, 30)
		->run(2000 + $cpu, $cpu, 0, $cpu ? 'D' : 'R');
}

sub threads (%options) { return Ptprv::Script->new(%options)->process(app => 10, 11) }
sub recording (%options) { return on_cpu(on_cpu(threads(%options), 0), 1) }

sub outcome (@args) {
	my $result = report(@args, qw(--strict -o out.prv));
	return $result->{err} if $result->{status};
	return map { split /\n/ } slurp('out.prv') =~ s/\(.*?\)//r, slurp('out.row'),
		report(@args, '--text')->{out};
}

my $trace = convert(recording()->save('plain.data'));
same_list([$trace->states($trace->thread(11))],
	[[1000, 1001, 14], [1001, 2001, 1], [2001, $trace->end, 12]], 'the plain file is drawn');
my @plain = outcome('plain.data');

sub same ($name, @args) { return same_list([outcome(@args)], \@plain, $name) }

same('a file on stdin', { stdin => 'plain.data' }, '-');
same('the pipe layout', recording(pipe => 1)->save('pipe.data'));
same('on stdin', { stdin => 'pipe.data' }, '-');
same('through a real pipe', { setup => sub { open STDIN, '-|', qw(cat pipe.data) or die "$!\n" } }, '-');
same("with perf's messages after it",
	spew('talk.data', slurp('pipe.data'), "[ perf record: Woken up 1 times to write data ]\n"));

# 77 cuts through headers and bodies alike.
for my $type (qw(COMPRESSED COMPRESSED2)) {
	for my $size (77, 60_000) {
		same("$type records of $size bytes, pipe $_",
			recording(pipe => $_)->compress($type, $size)->save('zstd.data')) for 0, 1;
	}
}

for my $compress (0, 1) {
	my $data = threads(features => { $DIR_FORMAT => pack 'Q<', 1 });
	mkdir 'folder';
	for my $cpu (0, 1) {
		spew('folder/data.' . 2 * $cpu, $data->withhold(sub {
			on_cpu($data, $cpu);
			$data->compress(COMPRESSED => 500) if $compress;
		}));
	}
	spew('folder/data.1');
	$data->save('folder/data');
	same("a directory with an empty part, compressed $compress", 'folder');
	same('named by its header file', 'folder/data');
}
unlink 'folder/data.0';
$trace = convert('folder');
like($trace->{err}, qr/lacks 1 of its data.N files/, 'a missing part is warned of');
same_list([$trace->states($trace->thread(11))], [[1001, 2001, 1], [2001, $trace->end, 14]],
	'the others are drawn, and a thread that leaves their CPUs is unknown');

for my $size (64, 72, 80, 96, 104, 112, 120, 136, 144, 256) {
	same("attrs of $size bytes, pipe $_", recording(attr_size => $size, pipe => $_)->save('attr.data'))
		for 0, 1;
}

for my $fields ('IDENTIFIER TID TIME CPU', 'TID TIME ID CPU', 'IP TID TIME ADDR ID STREAM_ID CPU',
	'IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD CALLCHAIN', 'IDENTIFIER TID TIME')
{
	same("samples of $fields", recording(sample_type => [split ' ', $fields])->save('sample.data'));
}

my $untimed = recording(sample_type => [qw(IDENTIFIER TID CPU)])->save('untimed.data');
fails_with(report($untimed, qw(-o out.prv)), 1, qr/without timestamps.*-T/s, 'samples without times');
is(scalar events($untimed), scalar events('plain.data'), 'still print');

fails_with(report({ stdin => spew('big.data', pack 'a8 Q>', '2ELIFREP', 16) }, qw(- --text)), 1,
	qr/standard input.*big-endian/, 'a big-endian pipe is refused by name');

done_testing;
