# One palette in Paraver and in the page, whose colours stay apart for colour-blind readers.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use List::Util qw(max min sum uniq);
use Test::More;

use Ptprv::Simulator;
use Ptprv::Test;

my ($BLACK, $WHITE, $ARROWS, $GREY) = (0, 0xffffff, 0xffff00, 0x808080);
my $APART = 20; # in CIELAB, where about 2 can just be told

# How linear RGB looks without red, green or blue cones: Machado, Oliveira and Fernandes, 2009.
my @EYES = (
	[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
	[[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
	[[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
	[[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
);
my @TO_XYZ = ([0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]);

sub times_vector ($matrix, @vector) {
	return map { my $row = $_; sum map { $row->[$_] * $vector[$_] } 0 .. 2 } @$matrix;
}

sub lab ($eye, $rgb) {
	my @linear = map { $_ <= 0.04045 ? $_ / 12.92 : (($_ + 0.055) / 1.055)**2.4 } map { ($rgb >> $_ & 255) / 255 } 16, 8, 0;
	my ($x, $y, $z) = map { $_ > 0.008856 ? $_**(1 / 3) : 7.787 * $_ + 16 / 116 }
		times_vector(\@TO_XYZ, map { min 1, max 0, $_ } times_vector($eye, @linear));
	return (116 * $y - 16, 500 * ($x - $y), 200 * ($y - $z));
}

sub distance ($one, $other) {
	return min map {
		my ($p, $q) = ([lab($_, $one)], [lab($_, $other)]);
		sqrt sum map { ($p->[$_] - $q->[$_])**2 } 0 .. 2;
	} @EYES;
}

sub palette_of ($name) {
	my ($list) = slurp("out.cfg/$name.cfg") =~ /^window_custom_color_palette (.*)/m or return;
	return map { my ($value, @rgb) = /\d+/g; ($value => $rgb[0] << 16 | $rgb[1] << 8 | $rgb[2]) } $list =~ /\{.*?\}/g;
}

my @named = grep { $_ } map { hex } slurp(source('model/timeline/palette.h')) =~ /^\tCOLOR_\w+ = (\w+)/mg;
my @close;
for my $i (keys @named) {
	push @close, map { sprintf '%06x %06x', $named[$i], $_ }
		grep { distance($named[$i], $_) < $APART } @named[0 .. $i - 1], $BLACK, $WHITE, $ARROWS;
}
is_deeply(\@close, [], @named . ' colours are apart from each other, from both backgrounds and from the arrows');

my $trace = convert(Ptprv::Simulator->new(overflows => 1)->run(1500)->finish->data->save('perf.data'), qw(-o out.html));
my $page = decode_json((slurp('out.html') =~ m{<script id="data".*?>(.*?)</script>}s)[0]);
my %states = palette_of('thread-state');
my %in_pcf = map { my ($value, @rgb) = /\d+/g; ($value => $rgb[0] << 16 | $rgb[1] << 8 | $rgb[2]) }
	slurp('out.pcf') =~ /^(\d+ \{.*\})$/mg;
my @drawn = (1, 7, 9, 12, 14);
is(scalar(grep { my $rgb = $_; grep { $_ == $rgb } @named } uniq @states{@drawn}), 5, 'each state has one of them');
is_deeply([@in_pcf{@drawn}], [@states{@drawn}], "also in the user's own windows");
is_deeply([map { $_->[1] } grep { $_->[1] } @{ $page->{states}{labels} }], [@states{@drawn}], 'and in the page');

my (@unknown, @differing, %cstates);
for my $name (map { m{([^/]+)\.cfg\z} } grep { !/table|overview|finding|-state\./ } glob 'out.cfg/*.cfg') {
	my ($type) = slurp("out.cfg/$name.cfg") =~ /evt_type 1 (\d+)/;
	my %colors = palette_of($name) or next;
	my $labels = $trace->{types}{$type}{labels};
	my ($view) = grep { $_->{type} == $type } @{ $page->{views} };
	push @unknown, map { $colors{$_} } grep { lc $labels->{$_} eq 'unknown' } keys %colors;
	push @differing, map { "$name $_->[2]" } grep { $_->[0] && $_->[1] != $colors{ $_->[0] } } @{ $view->{labels} };
	push @{ $cstates{$_} }, $colors{$_}, $in_pcf{$_} for grep { $name =~ /^cstate/ && $_ > 1 } keys %colors;
}
is_deeply([uniq @unknown, $states{14}], [$GREY], 'Unknown is one grey in ' . @unknown . ' views');
is_deeply(\@differing, [], 'every value has the same colour in Paraver and in the page');
ok(keys %cstates > 3 && !(grep { uniq(@$_) > 1 } values %cstates), 'and every C-state in all its views');

done_testing;
