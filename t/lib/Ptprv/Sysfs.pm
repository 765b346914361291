# A made-up sysfs with an intel_pt PMU, which perf and pt-record take from SYSFS_PATH.
package Ptprv::Sysfs;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Cwd qw(abs_path);
use Exporter qw(import);
use File::Path qw(make_path);

use Ptprv::Test;

our @EXPORT = qw(sysfs_of sysfs_with_cpus);

my %FORMAT = (pt => 0, cyc => 1, pwr_evt => 4, fup_on_ptw => 5, mtc => 9, tsc => 10,
	noretcomp => 11, ptw => 12, branch => 13, mtc_period => '14-17', cyc_thresh => '19-22',
	psb_period => '24-27');

my %NONE = map { $_ => 0 } qw(topa_multiple_entries mtc mtc_periods psb_cyc cycle_thresholds
	psb_periods ptwrite power_event_trace);
my %TIMED = (%NONE, topa_multiple_entries => 1, mtc => 1, mtc_periods => 0x249, psb_cyc => 1,
	psb_periods => 0x3f);
my %CAPS = (
	broadwell => \%NONE,
	skylake => { %TIMED, cycle_thresholds => 0x3fff },
	sapphire_rapids => { %TIMED, cycle_thresholds => 0x3f, ptwrite => 1 },
	gemini_lake => { %TIMED, cycle_thresholds => 0xffff, ptwrite => 1, power_event_trace => 1 },
);

# Gives the folder for one of the CPUs above, or for 'amd', which has no PT. The changes are to its
# capabilities or to its type, which by default is that of no PMU, so that it never opens.
sub sysfs_of ($cpu, %changes) {
	state $serial = 0;
	my $root = abs_path('.') . '/sys-' . $serial++;
	my $pmus = "$root/bus/event_source/devices";
	make_path($pmus);
	symlink $_, $root . s{^/sys}{}r or croak "cannot link $_: $!"
		for (map { "/sys/$_" } qw(devices kernel)),
		grep { !/intel_(?:pt|bts)/ } glob '/sys/bus/event_source/devices/*';
	return $root if $cpu eq 'amd';

	my %caps = (%{ $CAPS{$cpu} }, %changes);
	make_path(map { "$pmus/intel_pt/$_" } qw(caps format));
	spew("$pmus/intel_pt/type", delete $caps{type} // 4242, "\n");
	spew("$pmus/intel_pt/max_nonturbo_ratio", "26\n");
	spew("$pmus/intel_pt/format/$_", "config:$FORMAT{$_}\n") for keys %FORMAT;
	spew("$pmus/intel_pt/caps/$_", sprintf "%x\n", $caps{$_}) for keys %caps;
	return $root;
}

# Gives a folder that lists so many CPUs as online. perf 6.1 still opens events on the real ones.
sub sysfs_with_cpus ($count, $cpu = 'amd') {
	my $root = sysfs_of($cpu);
	unlink "$root/devices";
	make_path("$root/devices/system/cpu");
	symlink $_, $root . s{^/sys}{}r for grep { !m{/(?:system|cpu|online)\z} }
		map { glob "/sys/$_/*" } qw(devices devices/system devices/system/cpu);
	spew("$root/devices/system/cpu/online", '0-' . ($count - 1) . "\n");
	return $root;
}

1;
