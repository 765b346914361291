# The number of threads changes no byte of any output. CI also runs this under ThreadSanitizer.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Digest::MD5 qw(md5_hex);
use Test::More;

use Ptprv::Simulator;
use Ptprv::Test;

my @FILES = qw(out.prv out.pcf out.row zip.prv.gz out.json out.pftrace out.html);

sub digests ($input, $jobs) {
	my @report = (built('bin/pt-report'), $input, '-j', $jobs);
	unlink @FILES;
	my %printed = (
		summary => run(@report, '--summary=json', map { (-o => $_) } grep { !/pcf|row/ } @FILES),
		text => run(@report, '--text'));
	is($printed{$_}{status}, 0, "$input, -j $jobs: $_") for sort keys %printed;
	return { (map { $_ => md5_hex($printed{$_}{out}) } keys %printed),
		map { $_ => run('md5sum', $_)->{out} || die "no $_\n" } @FILES };
}

# Long enough for many batches of each CPU's PT, and for more pieces of gzip than are kept at once.
my $long = Ptprv::Simulator->new(cpus => 8, threads => 12, ptwrites => 16);
$long->tile(5000, 100_000);
$long->data->save('long.data');
Ptprv::Simulator->new(overflows => 1, pt => { timing => 'mtc' })->run(5000)->finish->data->save('lossy.data');

for my $input (qw(lossy.data long.data)) {
	my $alone = digests($input, 1);
	is_deeply(digests($input, $_), $alone, "$input: -j $_ gives the bytes of -j 1") for 2, 9;
}
is(run(qw(sh -c), 'gzip -dc zip.prv.gz | cmp - out.prv')->{status}, 0, 'gzip unpacks the same text');
cmp_ok(-s 'out.prv', '>', 8 << 20, 'which is long enough to tell');
cmp_ok((stat 'out.prv')[12] * 512, '<', (-s 'out.prv') + (2 << 20), 'and keeps no reserved space');

done_testing;
