"""Hit Song Science: can popularity be learnt, by the method of Pachet and Roy (ISMIR 2008)?"""
