# Block requests are drawn on their disk's row, and added up by disk, on recordings that the test
# dictates.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my ($REQUEST, $IN_FLIGHT, $COMPLETED, $BYTES, $LATENCY) = 75_000_070 .. 75_000_074;
my ($SDA, $NVME) = (8 << 20, 259 << 20 | 1);
my $FORMAT = ['dev u32 sector long nr_sector u32 rwbs comm', '"%s", @rwbs'];
my %FORMATS = map { ("block:block_rq_$_" => $FORMAT) } qw(issue requeue complete);

sub recording (%options) {
	my $data = Ptprv::Script->new(formats => \%FORMATS, %options);
	return $data->process(app => 10)->process(other => 20)->run(100, 0, 10)->run(100, 1, 20);
}

# Each step is "time event rwbs sector sectors CPU". By default, requests are issued on CPU 0 and
# complete on CPU 1.
sub requests ($data, $disk, @steps) {
	for my $step (@steps) {
		my ($ns, $event, $rwbs, $sector, $sectors, $cpu) = split ' ', $step;
		$data->trace($data->at($ns, $cpu // ($event eq 'issue' ? 0 : 1)), "block:block_rq_$event",
			dev => $disk, rwbs => $rwbs, sector => $sector, nr_sector => $sectors);
	}
	return $data;
}

sub drawn ($trace, $type, $row = '8:0') { return [$trace->changes($trace->row($row), $type)] }

sub table (@args) {
	return columns(summary(@args)->{disks}, qw(device operation count bytes total_ns max_ns));
}

subtest 'requests that overlap' => sub {
	my $data = recording()->side(fact => 'disk-259:1', 'nvme0n1');
	requests($data, $NVME, '150 issue RA 64 8', '190 complete RA 64 8');
	requests($data, $SDA,
		'200 issue WS 64 16', '300 issue R 800 8', '400 issue DS 4096 2048',
		'500 complete WS 64 16', '600 complete DS 4096 2048', '750 complete R 800 8',
		'800 issue R 808 8', '850 complete R 808 8')->save('perf.data');
	my $trace = convert();
	same_list [map { $_->{name} } $trace->rows(3)], ['8:0', 'nvme0n1'], 'a row for each disk, by number';
	same_list drawn($trace, $REQUEST),
		['200 Write', '300 Read', '400 Discard', '600 Read', '750 None', '800 Read', '850 None'],
		'the latest request shows, and each ends by itself';
	same_list drawn($trace, $IN_FLIGHT),
		['200 1', '300 2', '400 3', '500 2', '600 1', '750 0', '800 1', '850 0'], 'how many';
	same_list drawn($trace, $COMPLETED), ['500 Write', '600 Discard', '750 Read', '850 Read'], 'completions';
	same_list drawn($trace, $BYTES), ['500 8192', '600 1048576', '750 4096', '850 4096'], 'their bytes';
	same_list drawn($trace, $LATENCY), ['500 300', '600 200', '750 450', '850 50'], 'their latency';
	same_list drawn($trace, $REQUEST, 'nvme0n1'), ['150 Read', '190 None'], 'the other disk has its own';

	my @table = ('8:0 read 2 8192 500 450', '8:0 write 1 8192 300 300',
		'8:0 discard 1 1048576 200 200', 'nvme0n1 read 1 4096 40 40');
	same_list table(), \@table, 'the table';
	same_list table('--anonymize'), \@table, 'which --anonymize leaves as it is';
	same_list table('--time', '600ns,700ns'), ['8:0 read 1 4096 450 450'],
		'a part has the requests that complete in it, with their whole latency';
	like report('--summary')->{out}, qr/nvme0n1 +read +1 +40 ns .* 4096 /, 'it is in the text';
	is report(qw(-o out.html))->{status}, 0, 'a page is written';
	like slurp('out.html'), qr/"key":"disks".*"Block request"/s, 'with the table and the view';
};

subtest 'what kernels really do' => sub {
	requests(recording(), $SDA,
		'150 complete R 8 8',
		'200 issue W 64 8', '210 requeue W 64 8', '300 issue W 64 8', '330 complete W 64 8',
		'400 issue FF 0 0', '420 complete FF -1 0', '421 complete WS 0 0',
		'500 issue FWFS 72 8', '540 complete FWFS 72 8',
		'600 issue N 0 0', '610 complete N -1 1',
		'700 issue R 0 24', '710 complete R 0 8', '760 complete R 8 16')->save('perf.data');
	my $trace = convert();
	same_list drawn($trace, $COMPLETED), ['150 Read', '330 Write', '420 Flush', '540 Write', '710 Read', '760 Read'],
		'no requeue, no empty write and no command counts';
	same_list drawn($trace, $LATENCY), ['330 30', '420 20', '540 40', '710 10', '760 60'],
		'latency counts from the last issue';
	same_list table(), ['8:0 read 2 16384 70 60', '8:0 write 2 8192 70 40', '8:0 flush 1 0 20 20'], 'the table';
	same_list columns(summary()->{disks}, 'untimed'), [1, 0, 0], 'which counts apart what was issued unseen';

	requests(recording(), $SDA, '200 issue FF 0 0', '900 issue FF 0 0', '920 complete FF -1 0')->save('perf.data');
	same_list drawn(convert(), $LATENCY), ['920 20'], 'a completion that is missing spoils no later one';

	requests(recording(), $SDA, '200 issue R 8 8', '300 issue W 0 8', '400 complete W 0 8', '1000001000 issue R 16 8')
		->save('perf.data');
	like convert()->{err}, qr/8:0: no completion was recorded for 1 block request,/, 'one that is overdue gets a warning';
};

subtest 'requests that look alike' => sub {
	my $data = requests(recording(), $SDA,
		'200 issue R 0 8', '210 issue R 0 128', '300 complete R 0 8', '400 complete R 0 128',
		'500 issue FF 0 0 0', '600 issue FF 0 0 1', '800 complete FF -1 0 0', '900 complete FF -1 0 1',
		'1000 issue N 4096 8', '1010 issue N 4096 16', '1050 complete N 4112 8', '1100 complete N 4096 16',
		'1200 issue WZS 64 8', '1220 complete WZS 64 8');
	my $trace = convert(requests($data, 0, '1300 issue N 0 0')->save('perf.data'));
	same_list drawn($trace, $LATENCY), ['300 100', '400 190', '800 300', '900 300', '1050 50', '1100 90', '1220 20'],
		'are told apart by their size, and by their CPU';
	is drawn($trace, $IN_FLIGHT)->[-1][1], 0, 'so that none stays in flight';
	like table()->[-1], qr/^8:0 other 3 16384 /, 'appending to a zone and writing zeros are "other"';
	is $trace->rows(3), 1, 'a queue that takes only commands gets no row';
};

subtest 'a gap' => sub {
	my $data = requests(recording(), $SDA, '200 issue R 8 8');
	$data->calls(280, 1, 1);
	requests($data, $SDA, '350 issue R 16 8')->lost($data->at(400, 1), 5);
	requests($data, $SDA, '500 complete R 8 8', '510 complete R 16 8', '600 issue W 8 8', '650 complete W 8 8');
	my $trace = convert($data->save('perf.data'));
	same_list [map { $_->[1] } @{ drawn($trace, $REQUEST) }], [qw(Read Unknown None Write None)], 'is unknown';
	same_list drawn($trace, $LATENCY), ['650 50'], 'and no request that it touches is timed';
	same_list table(), ['8:0 read 0 8192 0 null', '8:0 write 1 4096 50 50'], 'though its bytes count';
};

subtest 'a kernel that records nothing for a while' => sub {
	my $data = requests(recording(), $SDA, '200 issue W 8 8', '210 issue R 64 8');
	$data->trace([300, 1, 10], 'raw_syscalls:sys_enter', id => 0)->trace([310, 1, 10], 'raw_syscalls:sys_exit', id => 0);
	$data->{running} = [0, 10];
	my $trace = convert(requests($data, $SDA, '400 issue R 0 8 1', '450 complete R 64 8', '500 complete R 0 8')->save('perf.data'));
	same_list drawn($trace, $IN_FLIGHT), ['200 1', '210 2', '300 0', '400 1', '500 0'],
		'a request is not drawn past a missing switch';
	same_list drawn($trace, $LATENCY), ['450 240', '500 100'], 'but is timed if it completes';
	like $trace->{err}, qr/no completion was recorded for 1 block request,/, 'and is warned of if not';
};

subtest 'recordings that cannot tell' => sub {
	requests(recording(), $SDA, '200 issue R 8 8')->save('perf.data');
	my $trace = convert();
	like $trace->{err}, qr/block requests are not drawn.*--with io/s, 'without completions, it says why';
	is $trace->rows(3), 0, 'and has no row';
	is_deeply summary()->{disks}, [], 'nor anything in the table';

	recording()->save('perf.data');
	ok !exists summary()->{disks}, 'without block requests there is no table';
};

done_testing;
