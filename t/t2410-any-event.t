# Events that no view knows are printed, and --event draws them with a field as the value.
use v5.32;
use warnings;

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my $FIRST = 75001000;
my $data = Ptprv::Script->new(formats => {
	'disk:done' => ['bytes long kind u8 device string',
		'"%ld %s %s", @bytes, __print_symbolic(@kind, { 1, "read" }, { 2, "write" }), __get_str(device)'],
})->process(app => 10)->run(100, 0, 10);
$data->trace($data->at(200, 0), 'disk:done', bytes => 4096, kind => 1, device => 'sda');
$data->trace($data->at(300, 0), 'disk:done', bytes => 4096, kind => 7, device => "sd\nb");
$data->attr('inst_retired.any', type => 4, config => 0xc0);
$data->sample($data->at(400, 0), 'inst_retired.any', ip => 0x1234)->run(500, 0, 0)->save('perf.data');

same_list [map { "$_->{name} $_->{text}" } grep { $_->{name} =~ /disk/ } events()],
	['disk:done 4096 read sda', 'disk:done 4096 0x7 sd\nb'], '--text';

my @cases = (
	['disk:done.bytes', '200 4096', '300 4096'],
	['disk:done.kind', '200 read', '300 7'],
	['disk:*.device', '200 sda', '300 sd\nb'],
	['inst_retired.any', '400 inst_retired.any'],
	['inst_retired.any.ip', '400 4660'],
	['[di]*', '200 disk:done', '300 disk:done', '400 inst_retired.any'],
);
my $trace = convert(map { ('--event', $_->[0]) } @cases);
while (my ($i, $case) = each @cases) {
	my ($name, @want) = @$case;
	same_list [$trace->changes($_, $FIRST + $i)], \@want, "$name on $_->{name}"
		for $trace->cpu(0), $trace->thread(10);
}
ok -e 'out.cfg/event1-disk-done-bytes.cfg', 'each has a ready view';

for my $case ([0, 2**53], [0, -2**53], [1, (1 << 53) + 1], [1, -(1 << 53) - 1]) {
	my ($warnings, $bytes) = @$case;
	$data = Ptprv::Script->new(formats => { 'disk:done' => ['bytes long', '"%ld", @bytes'] });
	$data->process(app => 10)->run(100, 0, 10);
	$data->trace($data->at($_, 0), 'disk:done', bytes => $bytes) for 200, 300;
	my @said = report($data->save('large.data'), qw(--event disk:done.bytes))->{err} =~ /viewers round/g;
	is scalar @said, $warnings, "$bytes is warned of $warnings times";
}

fails_with report(qw(--event disk:begun)), 1, qr/no such event\n  It has:.* disk:done/, 'an unknown event';
fails_with report(qw(--event disk:done.size)), 1, qr/no field 'size'\n  It has:.* bytes/, 'an unknown field';

done_testing;
