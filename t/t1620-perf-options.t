# perf's command lines are read as perf reads them: with letters joined and names cut short.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::PT qw(script setup);
use Ptprv::PerfData;
use Ptprv::Test;

my $PERF = { env => { PERF_EXEC_PATH => built('libexec/ptprv') } };
my @BY_HAND = qw(perf script --itrace=qpw --dlfilter ptprv.so --dlarg --text);

sub recording ($comm) {
	my $data = Ptprv::PerfData->new(cpus => 1, pt => setup(time_zero => 0));
	$data->comm([0, 0, 10], $comm)->itrace_start([1, 0, 10]);
	return $data->auxtrace(0, script('psb; tsc 8000; psbend; ptw4 7'), reference => 9000);
}

recording('bystander')->save('perf.data');
recording('wanted')->save('named.data');
for my $words ('-i named.data', '-fi named.data', '-Gfinamed.data', '--inp named.data',
	'--inpu=named.data', '--input named.data --inline')
{
	like run($PERF, @BY_HAND, split ' ', $words)->{out}, qr/\A +wanted .* payload: 0x7 /,
		"the extension reads the file of perf script $words";
}
like run($PERF, @BY_HAND)->{out}, qr/\A +bystander /, 'or else perf.data';

recording('piped')->save('pipe.data', pipe => 1);
fails_with run($PERF, 'sh', '-c', "cat pipe.data | @BY_HAND"), 2, qr/from a pipe/,
	'but not when perf reads a pipe unasked';

for my $words ('--call-graph fp', '--call fp', '--proc-map 900', '--switch-output', '--raw') {
	fails_with record(split(' ', $words), 'absent'), 127, qr/cannot run absent/,
		"the command comes after $words";
}

done_testing;
