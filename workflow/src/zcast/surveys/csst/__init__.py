"""The mock survey of Zhou et al. 2022: COSMOS galaxies as CSST would observe them."""
