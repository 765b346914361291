# Marks on a counter that moves in steps, so that several have one time.
use v5.32;
use warnings;

use Test::More;

use Ptprv::Marked;
use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my $data = Ptprv::Script->new->process(app => 10)->run(1000, 0, 10)->run(3000, 0, 0);
add_marks($data, 10, 10 => [[2000, begin => 'short'], [2000, 'end'], [2000, begin => 'short'],
	[2040, 'end'], [2080, begin => 'short'], [2120, 'end']]);
my $trace = convert($data->save('perf.data'));
same_list([$trace->bursts($trace->thread(10), $REGION)],
	[[2000, 2001, 'short'], [2002, 2040, 'short'], [2080, 2120, 'short']],
	'no region vanishes, or joins the next');

done_testing;
