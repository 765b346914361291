# A PTWRITE's site and variable are named from a real binary, as the running binary itself has them.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Cwd qw(abs_path);
use Test::More;

use Ptprv::Oracle;
use Ptprv::Simulator;
use Ptprv::Test;
use Ptprv::Truth;

my ($SITE, $VARIABLE) = (75000032, 75000033);

spew('app.c', <<'END');
#include <stdio.h>
#define SHOW(kind, name) printf(#kind " " #name " %lx\n", (unsigned long)&name)

long in_data = 1, in_bss[100000];
static long file_local;
const long constant = 2;

static int helper(void) { return file_local; }

int main(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");

	SHOW(functions, main), SHOW(functions, helper), SHOW(variables, in_data);
	SHOW(variables, file_local), SHOW(variables, constant);
	printf("variables in_bss %lx\n", (unsigned long)&in_bss[99999]);
	for (int c; (c = getc(maps)) != EOF;)
		putchar(c);
	return helper();
}
END

# Builds and runs it, and gives the options with which a simulation runs it too.
sub built_with (@flags) {
	my $cc = run(qw(cc app.c -o app), '-Wl,--build-id=0x0123456789abcdef', @flags);
	BAIL_OUT("cc failed: $cc->{err}") if $cc->{status};
	my ($out, %options) = run('./app')->{out};
	$options{$1}{$2} = hex $3 while $out =~ /^(functions|variables) (\w+) (\w+)$/mg;
	my ($start, $end, $offset) = map { hex } $out =~ m{^(\w+)-(\w+) r-xp (\w+) .*/app$}m;
	return (%options, binary => [abs_path('app'), start => $start, size => $end - $start,
		offset => $offset, build_id => '0123456789abcdef']);
}

my $path;
for my $flags ([qw(-no-pie)], [qw(-pie -fPIE -z noseparate-code)], [qw(-pie -fPIE)]) {
	subtest "built with @$flags" => sub {
		my %options = built_with(@$flags);
		my $simulator = Ptprv::Simulator->new(%options, pt => { timing => 'tsc' });
		my $trace = convert($path = $simulator->run(1500)->finish->data->save('perf.data'));
		Ptprv::Truth->new($simulator)->check_view($trace, $_) for $SITE, $VARIABLE;
		is_deeply [sort grep { $_ ne 'None' } values %{ $trace->{types}{$VARIABLE}{labels} }],
			[sort keys %{ $options{variables} }], 'each variable has come up';

		my $perf = run(qw(perf script --itrace=qw -i), $path, '-F', 'trace:', '-F', 'synth:ip,sym,dso');
		same_list [map { "$_->{ip} $_->{symbol} ($_->{object})" }
				grep { $_->{name} eq 'ptwrite' } our_events($path)],
			[map { s/^ +//r } grep { /\S/ } split /\n/, $perf->{out}], '--text names sites as perf does';
	};
}

subtest 'a binary that was built anew' => sub {
	built_with('-Wl,--build-id=0xfedcba9876543210');
	my $trace = convert($path);
	like $trace->{err}, qr/app is not the build that was recorded/, 'is warned of';
	is_deeply [sort values %{ $trace->{types}{$SITE}{labels} }], [qw(None unknown)], 'names no site';
	ok !$trace->{types}{$VARIABLE}, 'and no variable';
};

subtest 'a device number that is flagged as a build id' => sub {
	my %options = built_with();
	push @{ $options{binary} }, build_id => '00' x 254;
	my $simulator = Ptprv::Simulator->new(%options, pt => { timing => 'tsc' });
	my $trace = convert($simulator->run(1500)->finish->data->save('perf.data'));
	Ptprv::Truth->new($simulator)->check_view($trace, $SITE);
};

done_testing;
